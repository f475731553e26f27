/* The saved forms of accumulators and moments, which docs/accumulators.md specifies. Every release
 * must load every earlier version. */
#include "core/base/checksum.h"
#include "core/plan/check.h"

#include <endian.h>

enum { VERSION = 1 };

/* Little-endian throughout. The body follows it, and a checksum of both follows that. */
typedef struct header {
    char magic[4];
    uint32_t version;
} header;

typedef struct format {
    const char *magic, *name;
    size_t body;
} format;

enum { FRAME_BYTES = sizeof(header) + sizeof(uint64_t) };

static const format of_accumulator = {"WFAC", "accumulator", WF_ACC_SAVED_BYTES - FRAME_BYTES};
static const format of_moments = {"WFMO", "wf_moments", WF_MOMENTS_SAVED_BYTES - FRAME_BYTES};

_Static_assert(FRAME_BYTES + sizeof(wf_accumulator) == WF_ACC_SAVED_BYTES &&
                   FRAME_BYTES + 2 * WF_ACC_SAVED_BYTES == WF_MOMENTS_SAVED_BYTES,
               "the formats have no padding");

static wf_status wrap(const format *f, const void *body, char *to, size_t bytes)
{
    header h = {.version = htole32(VERSION)};
    if (!to)
        return WF_FAIL(WF_ERROR_ARGUMENT, "the buffer is a null pointer");
    if (bytes < f->body + FRAME_BYTES)
        return WF_FAIL(WF_ERROR_ARGUMENT, "the buffer is too small: %zu bytes of %zu", bytes,
                       f->body + FRAME_BYTES);
    memcpy(h.magic, f->magic, sizeof h.magic);
    memcpy(to, &h, sizeof h);
    memcpy(to + sizeof h, body, f->body);
    const uint64_t checksum = htole64(wf_checksum(to, sizeof h + f->body));
    memcpy(to + sizeof h + f->body, &checksum, sizeof checksum);
    return WF_OK;
}

static wf_status damaged(const format *f, const char *how)
{
    return WF_FAIL(WF_ERROR_FORMAT, "the saved %s is damaged: %s", f->name, how);
}

static wf_status unwrap(const format *f, void *body, const char *from, size_t bytes)
{
    header h = {.version = 0};
    uint64_t checksum;
    if (!from)
        return WF_FAIL(WF_ERROR_ARGUMENT, "the buffer is a null pointer");
    memcpy(&h, from, bytes < sizeof h ? bytes : sizeof h);
    if (bytes >= sizeof h.magic && memcmp(h.magic, f->magic, sizeof h.magic) != 0)
        return WF_FAIL(WF_ERROR_FORMAT, "unknown input: it is not a saved %s", f->name);
    if (bytes >= sizeof h && le32toh(h.version) != VERSION)
        return WF_FAIL(WF_ERROR_FORMAT, "the saved %s has version %u, unknown to Warpfold %s",
                       f->name, le32toh(h.version), wf_version());
    if (bytes < f->body + FRAME_BYTES)
        return WF_FAIL(WF_ERROR_FORMAT, "the saved %s is truncated: %zu bytes of %zu", f->name,
                       bytes, f->body + FRAME_BYTES);
    memcpy(&checksum, from + sizeof h + f->body, sizeof checksum);
    if (le64toh(checksum) != wf_checksum(from, sizeof h + f->body))
        return damaged(f, "its checksum is wrong");
    memcpy(body, from + sizeof h, f->body);
    return WF_OK;
}

wf_status wf_acc_save(const wf_accumulator *acc, void *to, size_t bytes)
{
    WF_TRY(wf_check_accumulator(acc));
    wf_accumulator normal = *acc;
    WF_TRY(wf_acc_normalize(&normal));
    for (int k = 0; k < WF_ACC_WORDS; k++)
        normal.word[k] = (int64_t)htole64((uint64_t)normal.word[k]);
    return wrap(&of_accumulator, &normal, to, bytes);
}

static bool is_normalized(const wf_accumulator *acc)
{
    wf_accumulator normal = *acc;
    for (int k = WF_ACC_FIRST_LIMB; k < WF_ACC_WORDS - 1; k++)
        if (acc->word[k] < INT32_MIN || acc->word[k] > INT32_MAX)
            return false;
    wf_detail_carry(&normal);
    return wf_detail_in_headroom(acc) && !memcmp(&normal, acc, sizeof normal);
}

wf_status wf_acc_load(wf_accumulator *acc, const void *from, size_t bytes)
{
    wf_accumulator loaded;
    if (!acc)
        return wf_check_accumulator(NULL);
    WF_TRY(unwrap(&of_accumulator, &loaded, from, bytes));
    for (int k = 0; k < WF_ACC_WORDS; k++)
        loaded.word[k] = (int64_t)le64toh((uint64_t)loaded.word[k]);
    if (!is_normalized(&loaded))
        return damaged(&of_accumulator, "it is not normalized");
    *acc = loaded;
    return WF_OK;
}

wf_status wf_moments_save(const wf_moments *m, void *to, size_t bytes)
{
    char body[2][WF_ACC_SAVED_BYTES];
    WF_TRY(wf_check_moments(m));
    /* Only the counts of the values mean anything, and equal contents must give equal bytes. */
    wf_accumulator squares = m->squares;
    for (int k = WF_ACC_COUNT; k < WF_ACC_FIRST_LIMB; k++)
        squares.word[k] = 0;
    WF_TRY(wf_acc_save(&m->values, body[0], sizeof body[0]));
    WF_TRY(wf_acc_save(&squares, body[1], sizeof body[1]));
    return wrap(&of_moments, body, to, bytes);
}

wf_status wf_moments_load(wf_moments *m, const void *from, size_t bytes)
{
    char body[2][WF_ACC_SAVED_BYTES];
    wf_moments loaded;
    if (!m)
        return wf_check_moments(NULL);
    WF_TRY(unwrap(&of_moments, body, from, bytes));
    WF_TRY(wf_acc_load(&loaded.values, body[0], sizeof body[0]));
    WF_TRY(wf_acc_load(&loaded.squares, body[1], sizeof body[1]));
    *m = loaded;
    return WF_OK;
}
