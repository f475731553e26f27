/* Checks the library's results on this node. */
#ifndef TOOLS_SELF_CHECK_H
#define TOOLS_SELF_CHECK_H

#include <stdbool.h>

/* Runs on the CPU and on each usable GPU, prints a line for each, and says whether all passed. */
bool self_check(void);

#endif
