! The generic functions. The module includes this list twice: to declare them, and to define them.
! list.inc includes types.inc for each name, which includes forms.inc for each type, which includes
! whole.inc for each kind of mask, across.inc, and along.inc for each rank.
!
! Programs link to these specifics, so none may gain an argument. A new keyword has a VARIANT of the
! name instead, whose specifics all require it.
!
! A name may have a SECOND and a THIRD with the same traits. It then defines their forms along a
! dimension too, and each of them has the trait FOLLOWS.

! The types of x, and what else sets a function apart. MODULI is complex x with a real result, and
! AVERAGES is integer x with a real one.
#define REALS 1
#define COMPLEXES 2
#define MODULI 4
#define INTEGERS 8
#define WIDE_INTEGERS 16
#define AVERAGES 32
#define LOGICALS 64
#define TAKES_Y 128
#define TAKES_DDOF 256
#define TAKES_WEIGHTS 512
#define LOCATES 1024
#define COUNTS 2048
#define SCANS 4096
#define NEEDS_WEIGHTS 8192
#define NEEDS_BACK 16384
#define FOLLOWS 32768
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
#define SECOND wf_dot
#define SECOND_OP WF_OP_DOT
#define TRAITS REALS + COMPLEXES + WIDE_INTEGERS + TAKES_Y
#include "types.inc"

#define NAME wf_dot
#define OP WF_OP_DOT
#define TRAITS REALS + COMPLEXES + WIDE_INTEGERS + TAKES_Y + FOLLOWS
#include "types.inc"

#define NAME wf_asum
#define OP WF_OP_ASUM
#define TRAITS REALS
#include "types.inc"

#define NAME wf_sumsq
#define OP WF_OP_SUMSQ
#define SECOND wf_norm2
#define SECOND_OP WF_OP_NORM2
#define THIRD wf_maxabs
#define THIRD_OP WF_OP_MAXABS
#define TRAITS REALS + MODULI
#include "types.inc"

#define NAME wf_norm2
#define OP WF_OP_NORM2
#define TRAITS REALS + MODULI + FOLLOWS
#include "types.inc"

#define NAME wf_maxabs
#define OP WF_OP_MAXABS
#define TRAITS REALS + MODULI + FOLLOWS
#include "types.inc"

#define NAME wf_mean
#define OP WF_OP_MEAN
#define TRAITS REALS + COMPLEXES + AVERAGES + TAKES_WEIGHTS
#include "types.inc"

#define NAME wf_variance
#define OP WF_OP_VARIANCE
#define SECOND wf_std
#define SECOND_OP WF_OP_STD
#define TRAITS REALS + MODULI + AVERAGES + TAKES_DDOF + TAKES_WEIGHTS
#include "types.inc"

#define NAME wf_std
#define OP WF_OP_STD
#define TRAITS REALS + MODULI + AVERAGES + TAKES_DDOF + TAKES_WEIGHTS + FOLLOWS
#include "types.inc"

#define NAME wf_covariance
#define OP WF_OP_COVARIANCE
#define TRAITS REALS + TAKES_Y + TAKES_DDOF + TAKES_WEIGHTS
#include "types.inc"

#define NAME wf_minval
#define OP WF_OP_MIN
#define SECOND wf_maxval
#define SECOND_OP WF_OP_MAX
#define TRAITS REALS + INTEGERS
#include "types.inc"

#define NAME wf_maxval
#define OP WF_OP_MAX
#define TRAITS REALS + INTEGERS + FOLLOWS
#include "types.inc"

#define NAME wf_minloc
#define OP WF_OP_ARGMIN
#define SECOND wf_maxloc
#define SECOND_OP WF_OP_ARGMAX
#define TRAITS REALS + INTEGERS + LOCATES
#include "types.inc"

#define NAME wf_maxloc
#define OP WF_OP_ARGMAX
#define TRAITS REALS + INTEGERS + LOCATES + FOLLOWS
#include "types.inc"

#define NAME wf_iall
#define OP WF_OP_IALL
#define SECOND wf_iany
#define SECOND_OP WF_OP_IANY
#define THIRD wf_iparity
#define THIRD_OP WF_OP_IPARITY
#define TRAITS INTEGERS
#include "types.inc"

#define NAME wf_iany
#define OP WF_OP_IANY
#define TRAITS INTEGERS + FOLLOWS
#include "types.inc"

#define NAME wf_iparity
#define OP WF_OP_IPARITY
#define TRAITS INTEGERS + FOLLOWS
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
#define TRAITS REALS + COMPLEXES + INTEGERS + SCANS
#include "types.inc"

#define NAME wf_mean
#define OP WF_OP_MEAN
#define TRAITS REALS + NEEDS_WEIGHTS
#include "types.inc"

#define NAME wf_variance
#define OP WF_OP_VARIANCE
#define SECOND wf_std
#define SECOND_OP WF_OP_STD
#define TRAITS REALS + TAKES_DDOF + NEEDS_WEIGHTS
#include "types.inc"

#define NAME wf_std
#define OP WF_OP_STD
#define TRAITS REALS + TAKES_DDOF + NEEDS_WEIGHTS + FOLLOWS
#include "types.inc"

#define NAME wf_covariance
#define OP WF_OP_COVARIANCE
#define TRAITS REALS + TAKES_Y + TAKES_DDOF + NEEDS_WEIGHTS
#include "types.inc"

#define NAME wf_minloc
#define OP WF_OP_ARGMIN
#define SECOND wf_maxloc
#define SECOND_OP WF_OP_ARGMAX
#define TRAITS REALS + INTEGERS + LOCATES + NEEDS_BACK
#include "types.inc"

#define NAME wf_maxloc
#define OP WF_OP_ARGMAX
#define TRAITS REALS + INTEGERS + LOCATES + NEEDS_BACK + FOLLOWS
#include "types.inc"
