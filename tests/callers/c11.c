#define LANGUAGE language_c11
#define CALLEE(name, suffix) wf_##name
#include "tests/callers/body.h"
