#define LANGUAGE language_cxx
#define CALLEE(name, suffix) wf_##name
#include "tests/callers/body.h"
