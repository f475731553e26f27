/* Reductions by key. */
#include "tests/harness/groups.h"
#include "tests/suites/suite.h"

enum { UNWRITTEN = 0x5a };

/* Some doubles and their keys, with room for results, in a target's places. */
typedef struct placed {
    target *on;
    block x, keys, out;
    size_t n;
    wf_reduce_desc desc;
} placed;

static void place_call(placed *p, target *on, const double *x, const int32_t *keys, size_t n,
                       size_t bins)
{
    void *blank = memset(allocate(bins, sizeof *x), UNWRITTEN, bins * sizeof *x);
    *p = (placed){.on = on, .n = n};
    p->x = block_create(on, on->inputs, x, n * sizeof *x);
    p->keys = block_create(on, on->inputs, keys, n * sizeof *keys);
    p->out = block_create(on, on->outputs, blank, bins * sizeof *x);
    p->desc = (wf_reduce_desc){sizeof p->desc, .x = {p->x.data, WF_F64, 1, .shape = &p->n},
                               .out = {.data = p->out.data}, .keys = {.data = p->keys.data},
                               .bins = bins};
    free(blank);
}

static wf_status reduce_and_wait(const placed *p)
{
    const wf_status status = wf_reduce(p->on->ctx, &p->desc);
    return status == WF_OK ? wf_wait(p->on->ctx) : status;
}

/* Frees the operands too. NULL expects that nothing was written. */
static void expect_results(placed *p, const void *want)
{
    const size_t bins = p->out.size / sizeof(uint64_t);
    const unsigned char *got = block_fetch(p->on, &p->out);
    for (size_t k = 0; k < bins; k++) {
        const uint64_t has = load_integer(got + k * sizeof has, WF_U64);
        const uint64_t wanted = want ? load_integer((const uint64_t *)want + k, WF_U64)
                                     : UINT64_MAX / UINT8_MAX * UNWRITTEN;
        if (has != wanted)
            ck_abort_msg("on %s, bin %zu of %zu is %#llx, not %#llx", p->on->name, k, bins,
                         (unsigned long long)has, (unsigned long long)wanted);
    }
    block_destroy(p->on, &p->out);
    block_destroy(p->on, &p->keys);
    block_destroy(p->on, &p->x);
}

static void check_groups(const groups *g, target *on, wf_op op)
{
    placed p;
    if (on->most_bytes && g->n * sizeof *g->x > on->most_bytes / 4)
        return;
    place_call(&p, on, g->x, g->keys, g->n, g->bins);
    p.desc.op = op;
    CHECK_OK(reduce_and_wait(&p));
    expect_results(&p, op == WF_SUM ? g->sum : g->mean);
}

START_TEST(small_known_answers)
{
    static const double x[] = {1, 2, 4, 8, NAN}, sums[] = {2, 8, 5, 0}, means[] = {2, 8, 2.5, NAN};
    static const double twice[] = {4, 16, 10, 0};
    static const int32_t keys[] = {2, 0, 2, 1, -1};
    static const int64_t counts[] = {1, 1, 2, 0};
    placed p;
    for (target *on = targets->target; on < targets_end(); on++) {
        place_call(&p, on, x, keys, 4, 3);
        CHECK_OK(
            wf_sum_by_key_f64(on->ctx, p.desc.x.data, 4, p.desc.keys.data, 3, p.desc.out.data));
        expect_results(&p, sums);

        place_call(&p, on, x, keys, COUNT(x), COUNT(means));
        p.desc.op = WF_MEAN;
        CHECK_OK(reduce_and_wait(&p));
        expect_results(&p, means);

        place_call(&p, on, x, keys, COUNT(x), COUNT(twice));
        CHECK_OK(reduce_and_wait(&p));
        p.desc.initial = p.desc.out.data;
        CHECK_OK(reduce_and_wait(&p));
        expect_results(&p, twice);

        place_call(&p, on, x, keys, COUNT(x), COUNT(counts));
        CHECK_OK(wf_count_by_key(on->ctx, p.desc.keys.data, p.n, COUNT(counts), p.desc.out.data));
        expect_results(&p, counts);
    }
}
END_TEST

START_TEST(every_operation)
{
    rng r = {90};
    for (call call = CALL_REDUCE; call < CALLS; call++)
        for (test_case operation = {.call = call}; next_operation(&operation);)
            for (size_t k = 0; k < (on_cuda() ? 1 : by_tier(1, 4)); k++) {
                if (type_size(operation.type) <= 2 && !one_in(&r, 4))
                    continue; /* they only load differently */
                const form f = (form)below(&r, FORM_SHORT_SEGMENTS);
                test_case c = draw_variant(operation, &r, f, draw_length(&r, by_tier(300, 3000)));
                draw_keys(&c, &r);
                if (c.keys && (!on_cuda() || one_in(&r, by_tier(8, 2))))
                    check_case(&c);
            }
}
END_TEST

/* On both sides of what a GPU's block caches, and of a strip. */
START_TEST(every_order_of_keys_and_number_of_bins)
{
    static const int bins[] = {1, 2, 33, 511, 513, 1024, 1025, 2049};
    rng r = {91};
    for (size_t k = 0; k < by_tier(1, on_cuda() ? 1 : 4) * COUNT(bins); k++)
        for (key_order order = KEYS_RANDOM; order < KEY_ORDERS; order++) {
            test_case c = kernel_kinds[below(&r, kernel_kind_count)];
            c = flat_case(c, 500 + below(&r, by_tier(100, 1200)));
            draw_data(&c, &r);
            c.keys = order;
            c.bins = bins[k % COUNT(bins)];
            if (case_takes_keys(&c))
                check_case(&c);
        }
}
END_TEST

/* Months of a field, and basins on each level. On the host, these are long enough for a team. */
START_TEST(keys_that_are_broadcast)
{
    const size_t width = on_cuda() ? by_tier(9, 40) : by_tier(100, 300);
    rng r = {92};
    for (size_t k = 0; k < by_tier(2, 2 * (size_t)STATE_KINDS); k++) {
        test_case c = kernel_kinds[k / 2];
        c.rank = 3;
        c.shape[0] = 24;
        c.shape[1] = 5;
        c.shape[2] = width;
        c.axes = k % 2 ? WF_AXIS(0) : WF_AXIS(1) | WF_AXIS(2);
        c.keys = k % 2 ? KEYS_SORTED : KEYS_IN_RUNS;
        c.key_layout = k % 2 ? LAYOUT_BROADCAST : LAYOUT_SAME_ROW;
        c.key_type = WF_I8;
        c.bins = 4;
        draw_data(&c, &r);
        if (case_takes_keys(&c))
            check_case(&c);
    }
}
END_TEST

START_TEST(any_order_gives_the_same_bits)
{
    static const size_t bins[] = {7, 300, 5000};
    const size_t n = on_cuda() ? by_tier(2000, 20000) : by_tier(40000, 200000);
    rng r = {93};
    for (size_t k = 0; k < COUNT(bins) && bins[k] < n; k++) {
        const groups g = groups_create(PATTERNS, bins[k], n / bins[k], 94 + k);
        for (target *on = targets->target; on < targets_end(); on++) {
            check_groups(&g, on, one_in(&r, 3) ? WF_MEAN : WF_SUM);
            groups_shuffle(&g, &r);
        }
        groups_destroy(&g);
    }
}
END_TEST

START_TEST(bins_of_every_size_are_decided_in_one_read)
{
    const groups g = groups_create(DATA_UNIFORM, 200, by_tier(20, 200), 95);
    target *on = targets->target;
    for (size_t bin = 0, i = 0; bin < g.bins; bin++) {
        const int exponent = g.sum[bin] == 0 ? 0 : 9 * (int)bin - 900 - ilogb(g.sum[bin]);
        g.sum[bin] = ldexp(g.sum[bin], exponent);
        for (; i < g.n && g.keys[i] == (int32_t)bin; i++)
            g.x[i] = ldexp(g.x[i], exponent);
    }
    groups_shuffle(&g, &(rng){96});
    (void)took_exact_pass(on);
    check_groups(&g, on, WF_SUM);
    ck_assert(!took_exact_pass(on));
    groups_destroy(&g);
}
END_TEST

/* Each is a tie that its last term breaks, under terms that cancel. Their windows take more than
 * one round. */
START_TEST(every_bin_may_be_undecided)
{
    enum { TERMS = 7 };
    const size_t bins = on_cuda() ? by_tier(100, 9000) : by_tier(9000, 100000);
    groups g = groups_create(DATA_ZEROS, bins, TERMS, 97);
    rng r = {98};
    g.n = 0;
    for (size_t bin = 0; bin < bins; bin++) {
        const double scale = ldexp(1, between(&r, -100, 100)), up = one_in(&r, 2) ? 1 : -1;
        const double large = ldexp(1, between(&r, 600, 1023)), middle = ldexp(1, 300);
        const double terms[TERMS] = {
            large,  middle, scale, scale * 0x1p-53, ldexp(up, between(&r, -1074, -300)),
            -large, -middle};
        for (size_t k = 0; k < TERMS; k++) {
            g.keys[g.n] = (int32_t)bin;
            g.x[g.n++] = terms[k];
        }
        g.sum[bin] = up > 0 ? scale * (1 + 0x1p-52) : scale;
    }
    for (target *on = targets->target; on < (on_cuda() ? targets->target + 4 : targets_end());
         on += on_cuda() ? 3 : 1) {
        check_groups(&g, on, WF_SUM);
        ck_assert(took_exact_pass(on));
        groups_shuffle(&g, &r);
    }
    groups_destroy(&g);
}
END_TEST

START_TEST(counts_need_no_values)
{
    const groups g = groups_create(DATA_ZEROS, 700, on_cuda() ? 10 : 300, 99);
    placed p;
    for (target *on = targets->target; on < targets_end(); on++) {
        place_call(&p, on, g.x, g.keys, g.n, g.bins);
        p.desc.op = WF_COUNT_NONZERO;
        p.desc.x = (wf_view){0};
        p.desc.keys.rank = 1;
        p.desc.keys.shape = &p.n;
        CHECK_OK(reduce_and_wait(&p));
        expect_results(&p, g.count);
        groups_shuffle(&g, &(rng){100});
    }
    groups_destroy(&g);
}
END_TEST

/* The greatest is named, so the message does not depend on the order either. */
START_TEST(a_key_past_the_bins_is_named_and_nothing_is_written)
{
    static const wf_op ops[] = {WF_SUM, WF_VAR, WF_ARGMAX};
    const groups g = groups_create(DATA_UNIFORM, 40, on_cuda() ? 100 : 4000, 101);
    placed p;
    g.keys[g.n / 2] = INT32_MAX;
    g.keys[g.n - 1] = 40;
    for (size_t k = 0; k < targets->count; k++) {
        place_call(&p, &targets->target[k], g.x, g.keys, g.n, g.bins);
        p.desc.op = ops[k % COUNT(ops)];
        CHECK_ERROR(reduce_and_wait(&p), WF_ERROR_ARGUMENT, "key 2147483647 .*bins.* 39$");
        CHECK_OK(wf_wait(p.on->ctx));
        expect_results(&p, NULL);
    }
    groups_destroy(&g);
}
END_TEST

START_TEST(the_key_of_an_element_that_is_left_out_may_be_anything)
{
    static const double x[] = {1, 2, NAN, 4}, sums[] = {4, 1};
    static const int32_t keys[] = {1, 9999, 9999, 0};
    static const uint8_t mask[] = {1, 0, 1, 1};
    placed p;
    for (target *on = targets->target; on < targets_end(); on++) {
        block kept = block_create(on, on->inputs, mask, sizeof mask);
        place_call(&p, on, x, keys, COUNT(x), COUNT(sums));
        p.desc.mask.data = kept.data;
        CHECK_ERROR(reduce_and_wait(&p), WF_ERROR_ARGUMENT, "key 9999");
        p.desc.flags = WF_SKIP_NAN;
        CHECK_OK(reduce_and_wait(&p));
        expect_results(&p, sums);
        block_destroy(on, &kept);
    }
}
END_TEST

/* Read as signed, or cut to 32 bits, these would pass. */
START_TEST(wide_keys_are_not_narrowed)
{
    static const double x[] = {1};
    static const uint64_t keys[] = {UINT64_C(1) << 32, UINT64_MAX};
    target *on = targets->target;
    placed p;
    for (size_t k = 0; k < COUNT(keys); k++) {
        block wide = block_create(on, on->inputs, &keys[k], sizeof *keys);
        place_call(&p, on, x, (const int32_t[]){0}, 1, 2);
        p.desc.keys = (wf_view){wide.data, .type = WF_U64};
        CHECK_ERROR(reduce_and_wait(&p), WF_ERROR_ARGUMENT,
                    k ? "key 18446744073709551615" : "key 4294967296");
        expect_results(&p, NULL);
        block_destroy(on, &wide);
    }
}
END_TEST

#define REFUSED(status, cause, ...)                                                                \
    (place_call(&p, targets->target, x, keys, COUNT(x), 2), __VA_ARGS__,                           \
     CHECK_ERROR(reduce_and_wait(&p), WF_ERROR_##status, cause), expect_results(&p, NULL))

START_TEST(bad_descriptions)
{
    static const double x[] = {1, 2};
    static const int32_t keys[] = {0, 1};
    static const int64_t offsets[] = {0, 2};
    static const size_t three = 3;
    placed p;
    REFUSED(ARGUMENT, "keys.*null", p.desc.keys.data = NULL);
    REFUSED(ARGUMENT, "bins is 0", p.desc.bins = 0);
    REFUSED(ARGUMENT, "too many bins", p.desc.bins = SIZE_MAX);
    REFUSED(ARGUMENT, "first_key", p.desc.first_key = SIZE_MAX);
    REFUSED(ARGUMENT, "shape", p.desc.keys.rank = 1, p.desc.keys.shape = &three);
    REFUSED(ARGUMENT, "shape", p.desc.out.rank = 1, p.desc.out.shape = &three);
    REFUSED(ARGUMENT, "overlap", p.desc.keys.data = p.desc.out.data);
    REFUSED(UNSUPPORTED, "keys.*f32.*integers", p.desc.keys.type = WF_F32);
    REFUSED(UNSUPPORTED, "product.*order", p.desc.op = WF_PROD);
    REFUSED(UNSUPPORTED, "keys or segments", p.desc.segments = (wf_segments){offsets, .count = 1});
}
END_TEST

START_TEST(a_bin_takes_at_most_64_bytes)
{
    enum { BOUNDED = 4 << 20 };
    size_t n = 1 << 20, usual, needed;
    double unread[2] = {0};
    wf_reduce_desc desc = {sizeof desc, .x = {unread, WF_F64, 1, &n, .strides = (ptrdiff_t[]){0}},
                           .keys = {unread, .strides = (ptrdiff_t[]){0}},
                           .out = {.data = unread + 1}};
    CHECK_OK(wf_workspace_size(NULL, &usual));
    for (desc.bins = 1; desc.bins < (size_t)1 << 32; desc.bins *= 7) {
        CHECK_OK(wf_workspace_size_for(NULL, &desc, &needed));
        ck_assert(needed >= usual && needed <= usual + 64 * desc.bins + BOUNDED);
    }
}
END_TEST

void keys_suite(void)
{
    test_on(BOTH, small_known_answers);
    test_on(BOTH, every_operation);
    test_on(BOTH, every_order_of_keys_and_number_of_bins);
    test_on(BOTH, keys_that_are_broadcast);
    test_on(BOTH, any_order_gives_the_same_bits);
    test_on(BOTH, bins_of_every_size_are_decided_in_one_read);
    test_on(BOTH, every_bin_may_be_undecided);
    test_on(BOTH, counts_need_no_values);
    test_on(BOTH, a_key_past_the_bins_is_named_and_nothing_is_written);
    test_on(BOTH, the_key_of_an_element_that_is_left_out_may_be_anything);
    test_on(BOTH, wide_keys_are_not_narrowed);
    test_on(BOTH, bad_descriptions);
    test_on(CPU, a_bin_takes_at_most_64_bytes);
}
