#define LANGUAGE language_c99
#define CALLEE(name, suffix) wf_##name##_##suffix
#include "tests/callers/body.h"
