/* Fibers for x86-64. A switch saves only what a call must preserve, and makes no system call. */
#ifndef TESTS_DRIVER_FIBER_H
#define TESTS_DRIVER_FIBER_H

/* Prepares stack number `slot` to run `entry`, which must not return. Gives its stack pointer. */
void *fiber_prepare(unsigned slot, void (*entry)(void));

/* Leaves the caller's stack pointer in *save and continues the fiber whose pointer is `resume`. */
__attribute__((visibility("hidden"))) void fiber_switch(void **save, void *resume);

#endif
