/* Warpfold: correctly rounded reductions and scans on CUDA and OpenMP.
 *
 * A floating-point result is the exact result, rounded once to nearest, ties to even, except that
 * differences, compared lengths and WF_PROD follow the fixed formulas of docs/results.md. Every
 * call that takes a context accepts NULL for the calling thread's default one. No call aborts,
 * exits or prints unasked, but the OpenMP runtime ends the process if it cannot make a thread. A
 * call that refuses its arguments writes nothing, unless they are bad offsets in GPU memory or ones
 * that only a kernel has read. */
#ifndef WARPFOLD_H
#define WARPFOLD_H

#include <warpfold/accumulator.h>
#include <warpfold/adder.h>
#include <warpfold/base.h>
#include <warpfold/context.h>
#include <warpfold/general.h>
#include <warpfold/loop.h>
#include <warpfold/moments.h>
#include <warpfold/sums.h>
#include <warpfold/typed.h>

#endif
