! The generic functions. The module includes this list twice: to declare them, and to define them.
! list.inc includes types.inc for each name, which includes forms.inc for each type, which includes
! whole.inc for each kind of mask and along.inc for each rank.

! The types of x, and what else sets a function apart. MODULI is complex x with a real result.
#define REALS 1
#define COMPLEXES 2
#define MODULI 4
#define INTEGERS 8
#define WIDE_INTEGERS 16
#define LOGICALS 32
#define TAKES_Y 64
#define TAKES_DDOF 128
#define LOCATES 256
#define COUNTS 512
#define SCANS 1024
#define HAS(traits) ((TRAITS) & (traits))

#define NAME wf_sum
#define OP WF_OP_SUM
#define TRAITS REALS + COMPLEXES + WIDE_INTEGERS
#include "types.inc"

#define NAME wf_product
#define OP WF_OP_PRODUCT
#define TRAITS REALS + WIDE_INTEGERS
#include "types.inc"

#define NAME wf_dot_product
#define OP WF_OP_DOT_PRODUCT
#define TRAITS REALS + COMPLEXES + WIDE_INTEGERS + TAKES_Y
#include "types.inc"

#define NAME wf_dot
#define OP WF_OP_DOT
#define TRAITS REALS + COMPLEXES + WIDE_INTEGERS + TAKES_Y
#include "types.inc"

#define NAME wf_asum
#define OP WF_OP_ASUM
#define TRAITS REALS
#include "types.inc"

#define NAME wf_sumsq
#define OP WF_OP_SUMSQ
#define TRAITS REALS + MODULI
#include "types.inc"

#define NAME wf_norm2
#define OP WF_OP_NORM2
#define TRAITS REALS + MODULI
#include "types.inc"

#define NAME wf_mean
#define OP WF_OP_MEAN
#define TRAITS REALS + COMPLEXES
#include "types.inc"

#define NAME wf_variance
#define OP WF_OP_VARIANCE
#define TRAITS REALS + TAKES_DDOF
#include "types.inc"

#define NAME wf_std
#define OP WF_OP_STD
#define TRAITS REALS + TAKES_DDOF
#include "types.inc"

#define NAME wf_minval
#define OP WF_OP_MIN
#define TRAITS REALS + INTEGERS
#include "types.inc"

#define NAME wf_maxval
#define OP WF_OP_MAX
#define TRAITS REALS + INTEGERS
#include "types.inc"

#define NAME wf_maxabs
#define OP WF_OP_MAXABS
#define TRAITS REALS + MODULI
#include "types.inc"

#define NAME wf_minloc
#define OP WF_OP_ARGMIN
#define TRAITS REALS + INTEGERS + LOCATES
#include "types.inc"

#define NAME wf_maxloc
#define OP WF_OP_ARGMAX
#define TRAITS REALS + INTEGERS + LOCATES
#include "types.inc"

#define NAME wf_iall
#define OP WF_OP_IALL
#define TRAITS INTEGERS
#include "types.inc"

#define NAME wf_iany
#define OP WF_OP_IANY
#define TRAITS INTEGERS
#include "types.inc"

#define NAME wf_iparity
#define OP WF_OP_IPARITY
#define TRAITS INTEGERS
#include "types.inc"

#define NAME wf_any
#define OP WF_OP_ANY
#define TRAITS LOGICALS
#include "types.inc"

#define NAME wf_all
#define OP WF_OP_ALL
#define TRAITS LOGICALS
#include "types.inc"

#define NAME wf_count
#define OP WF_OP_COUNT
#define TRAITS LOGICALS + COUNTS
#include "types.inc"

#define NAME wf_cumsum
#define OP WF_OP_SUM
#define TRAITS REALS + INTEGERS + SCANS
#include "types.inc"
