/* The library's objects are linked with --wrap, which sends these calls of theirs here. */
#ifndef TESTS_DRIVER_HOOKS_H
#define TESTS_DRIVER_HOOKS_H

#include <stdbool.h>

/* From now on dlopen opens this file instead of the one it is asked for. */
void redirect_dlopen(const char *path);

/* Makes the nth allocation from now fail, counting from 1; 0 cancels. Gives whether the failure
 * that was set before has happened. */
bool fail_allocation(long nth);

long allocations_made(void);
long allocations_live(void);

#endif
