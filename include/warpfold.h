/* Warpfold: correctly rounded reductions and scans on CUDA and OpenMP.
 *
 * A floating-point result is the exact result, rounded once to nearest, ties to even. Every call
 * that takes a context accepts NULL for the calling thread's default one. No call aborts, exits or
 * prints unasked, and one that refuses its arguments writes nothing. */
#ifndef WARPFOLD_H
#define WARPFOLD_H

#include <warpfold/accumulator.h>
#include <warpfold/base.h>
#include <warpfold/context.h>
#include <warpfold/general.h>
#include <warpfold/typed.h>

#endif
