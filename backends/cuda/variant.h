/* Which variant of the kernels (launch.h) serves a problem. */
#ifndef WF_CUDA_VARIANT_H
#define WF_CUDA_VARIANT_H

#include "backends/cuda/launch.h"

#define WF_VARIANT_NAME(module, name, kinds) WF_VARIANT_##name,
#define WF_KERNEL_NAME(name) WF_KERNEL_##name,
typedef enum wf_variant { WF_VARIANTS(WF_VARIANT_NAME) WF_VARIANT_COUNT } wf_variant;
typedef enum wf_kernel_kind { WF_KERNEL_KINDS(WF_KERNEL_NAME) WF_KERNEL_KIND_COUNT } wf_kernel_kind;

/* For a reduction's axes kernel. It also fills in what that variant reads of the launch. */
wf_variant wf_choose_variant(wf_launch *l);

/* Whether that variant's teams leave even short outputs to the exact kernel. */
bool wf_lists_undecided(wf_variant variant);

/* Whether its turns kernel, if it has one, suits outputs so long, and whose kernel then runs. */
bool wf_suits_turns(const wf_launch *l, wf_variant variant);
wf_variant wf_turns_variant_of(const wf_launch *l, wf_variant variant);

wf_variant wf_exact_variant_of(const wf_problem *p);

/* The member of a family of variants that serves a problem's type. */
wf_variant wf_variant_by_type(wf_type type, wf_variant f32, wf_variant f64);
#define WF_BY_TYPE(p, family)                                                                      \
    wf_variant_by_type((p)->recipe.type, WF_VARIANT_##family##_f32, WF_VARIANT_##family##_f64)

#endif
