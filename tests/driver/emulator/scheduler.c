/* A warp runs until all its lanes wait, and only then the next, so warps drift as far apart as the
 * kernel's barriers allow and a missing barrier shows. */
#include "tests/driver/emulator/emulator.h"
#include "tests/driver/emulator/fiber.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xmmintrin.h>

enum {
    MAX_WARPS = EMU_MAX_THREADS / EMU_WARP_SIZE,
    MAX_POLLS = 100000 /* rounds of a block in which only polling threads can run */
};

typedef struct cuda_thread {
    void *stack;
    emu_index index;
    unsigned source;
    uint64_t value, result;
    emu_site site; /* where it waits */
} cuda_thread;

/* A collective that some of its lanes have reached. */
typedef struct meeting {
    emu_collective kind;
    unsigned mask, arrived;
} meeting;

typedef struct cuda_warp {
    unsigned present, exited, ready, polling, converging; /* sets of lanes */
    unsigned meeting_count;
    meeting meetings[EMU_WARP_SIZE];
    cuda_thread lanes[EMU_WARP_SIZE];
} cuda_warp;

static struct {
    unsigned threads, warp_count, running, at_barrier, votes, polls;
    emu_site barrier;
    cuda_warp warps[MAX_WARPS];
} block;

static const emu_grid *grid;
static cuda_warp *warp;
static void *host_stack;

emu_position emu_now;
emu_range emu_recent[2][2];

void emu_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "emulated GPU: %s, block (%u,%u,%u) of %u, thread (%u,%u,%u): ", grid->name,
            emu_now.block.x, emu_now.block.y, emu_now.block.z, emu_now.grid_size.x,
            emu_now.thread.x, emu_now.thread.y, emu_now.thread.z);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

/* Removes the lowest lane from a set that is not empty, and gives it. */
static inline unsigned take_lane(unsigned *lanes)
{
    const unsigned lane = (unsigned)__builtin_ctz(*lanes);
    *lanes &= *lanes - 1;
    return lane;
}

static bool same_site(emu_site a, emu_site b)
{
    return a.line == b.line && (a.file == b.file || !strcmp(a.file, b.file));
}

static unsigned lanes_at(const cuda_warp *w, unsigned among, emu_site site)
{
    unsigned found = 0;
    while (among) {
        const unsigned lane = take_lane(&among);
        found |= (unsigned)same_site(w->lanes[lane].site, site) << lane;
    }
    return found;
}

static _Noreturn void report_deadlock(const char *cause)
{
    for (unsigned k = 0; k < block.warp_count; k++) {
        const cuda_warp *w = &block.warps[k];
        for (unsigned left = w->present & ~w->exited; left;) {
            const emu_site site = w->lanes[__builtin_ctz(left)].site;
            const unsigned here = lanes_at(w, left, site);
            fprintf(stderr, "warp %u: lanes %08x wait at %s:%d\n", k, here, site.file, site.line);
            left &= ~here;
        }
        if (w->exited)
            fprintf(stderr, "warp %u: lanes %08x have returned\n", k, w->exited);
        for (const meeting *m = w->meetings; m < w->meetings + w->meeting_count; m++) {
            fprintf(stderr, "warp %u: mask %08x was reached by %08x\n", k, m->mask, m->arrived);
            cause = "a warp collective's mask does not match the lanes that arrive";
        }
    }
    emu_fail("deadlock: %s", cause);
}

static void release_converging(void)
{
    while (warp->converging) {
        const emu_site site = warp->lanes[__builtin_ctz(warp->converging)].site;
        const unsigned together = lanes_at(warp, warp->converging, site);
        for (unsigned rest = together; rest;)
            warp->lanes[take_lane(&rest)].result = together;
        warp->converging &= ~together;
        warp->ready |= together;
    }
}

static bool find_ready_warp(void)
{
    for (unsigned k = 0; k < block.warp_count; k++) {
        warp = &block.warps[grid->reverse ? block.warp_count - 1 - k : k];
        if (warp->ready)
            return true;
    }
    return false;
}

static void leave_idle_warp(void)
{
    release_converging();
    if (warp->ready || find_ready_warp())
        return;
    for (cuda_warp *w = block.warps; w < block.warps + block.warp_count; w++) {
        w->ready = w->polling;
        w->polling = 0;
    }
    if (!find_ready_warp())
        report_deadlock("divergent barrier: some threads never reach __syncthreads");
    if (++block.polls > MAX_POLLS)
        report_deadlock("threads poll for something that no earlier block has written");
}

static inline void run_next(void **save)
{
    if (!warp->ready)
        leave_idle_warp();
    const unsigned lane = (unsigned)(grid->reverse ? EMU_WARP_SIZE - 1 - __builtin_clz(warp->ready)
                                                   : __builtin_ctz(warp->ready));
    cuda_thread *next = &warp->lanes[lane];
    warp->ready &= ~(1u << lane);
    emu_now.lane = lane;
    emu_now.thread = next->index;
    if (save != &next->stack)
        fiber_switch(save, next->stack);
}

/* Parks the running thread until it is made ready, and gives the result left for it. */
static inline uint64_t wait_at(emu_site site)
{
    cuda_thread *self = &warp->lanes[emu_now.lane];
    self->site = site;
    run_next(&self->stack);
    return self->result;
}

static unsigned lanes_holding(unsigned among, uint64_t value)
{
    unsigned found = 0;
    while (among) {
        const unsigned lane = take_lane(&among);
        found |= (unsigned)(warp->lanes[lane].value == value) << lane;
    }
    return found;
}

/* Only __syncwarp excuses lanes that have returned: elsewhere their values would be missed. */
static bool is_complete(const meeting *m)
{
    const unsigned excused = ~warp->present | (m->kind == EMU_SYNCWARP ? warp->exited : 0);
    return (m->mask & ~excused) == m->arrived;
}

static void release(meeting *m)
{
    const uint64_t garbage = UINT64_MAX / UINT8_MAX * EMU_GARBAGE;
    const unsigned ballot = m->kind == EMU_BALLOT ? m->arrived & ~lanes_holding(m->arrived, 0) : 0;
    for (unsigned rest = m->arrived; rest;) {
        cuda_thread *t = &warp->lanes[take_lane(&rest)];
        if (m->kind == EMU_SHUFFLE)
            t->result = m->arrived >> t->source & 1 ? warp->lanes[t->source].value : garbage;
        else
            t->result = m->kind == EMU_MATCH ? lanes_holding(m->arrived, t->value) : ballot;
    }
    warp->ready |= m->arrived;
    *m = warp->meetings[--warp->meeting_count];
}

uint64_t emu_warp_meet(emu_collective kind, unsigned mask, uint64_t value, unsigned source,
                       emu_site site)
{
    const unsigned self = 1u << emu_now.lane;
    if (!(mask & self))
        emu_fail("%s:%d: mask %08x leaves out the calling lane", site.file, site.line, mask);
    warp->lanes[emu_now.lane].value = value;
    warp->lanes[emu_now.lane].source = source;

    meeting *m = warp->meetings, *end = m + warp->meeting_count;
    while (m < end && (m->mask != mask || m->kind != kind))
        m++;
    if (m == end)
        warp->meetings[warp->meeting_count++] = (meeting){.kind = kind, .mask = mask};
    m->arrived |= self;
    if (is_complete(m))
        release(m);
    return wait_at(site);
}

unsigned emu_warp_active(emu_site site)
{
    warp->converging |= 1u << emu_now.lane;
    return (unsigned)wait_at(site);
}

void emu_yield(emu_site site)
{
    warp->polling |= 1u << emu_now.lane;
    wait_at(site);
}

unsigned emu_block_meet(bool vote, emu_site site)
{
    if (!block.at_barrier)
        block.barrier = site;
    else if (!same_site(site, block.barrier))
        emu_fail("divergent barrier: __syncthreads at %s:%d while others wait at %s:%d", site.file,
                 site.line, block.barrier.file, block.barrier.line);
    block.votes += vote;
    if (++block.at_barrier == block.threads) {
        for (cuda_warp *w = block.warps; w < block.warps + block.warp_count; w++) {
            w->ready = w->present;
            for (unsigned rest = w->present; rest;)
                w->lanes[take_lane(&rest)].result = block.votes;
        }
        block.at_barrier = block.votes = block.polls = 0;
    }
    return (unsigned)wait_at(site);
}

void emu_check_access(uintptr_t address, size_t bytes, bool write)
{
    emu_range range = {(uintptr_t)grid->shared, grid->shared_bytes};
    if (!emu_range_holds(range, address, bytes))
        range = grid->reach(address, write);
    if (!emu_range_holds(range, address, bytes))
        emu_fail(
            "illegal %s of %zu bytes at %#zx (the nearest memory that the kernel may use in this "
            "way is %zu bytes at %#zx)",
            write ? "write" : "read", bytes, address, range.bytes, range.start);
    emu_recent[write][1] = emu_recent[write][0];
    emu_recent[write][0] = range;
}

static void fiber_main(void)
{
    void *abandoned;
    grid->thread_main(grid->closure);
    warp->exited |= 1u << emu_now.lane;
    for (unsigned k = warp->meeting_count; k-- > 0;)
        if (is_complete(&warp->meetings[k]))
            release(&warp->meetings[k]);
    if (--block.running)
        run_next(&abandoned);
    fiber_switch(&abandoned, host_stack);
}

static bool advance(emu_index *index, emu_index size)
{
    if (++index->x < size.x)
        return true;
    index->x = 0;
    if (++index->y < size.y)
        return true;
    index->y = 0;
    return ++index->z < size.z;
}

static void run_block(void)
{
    emu_index index = {0};
    unsigned count = 0;
    do {
        const unsigned lane = count % EMU_WARP_SIZE;
        warp = &block.warps[count / EMU_WARP_SIZE];
        warp->present = warp->ready = UINT32_MAX >> (EMU_WARP_SIZE - 1 - lane);
        warp->exited = 0;
        warp->lanes[lane].index = index;
        warp->lanes[lane].stack = fiber_prepare(count++, fiber_main);
    } while (advance(&index, grid->block_size));
    block.threads = block.running = count;
    block.warp_count = (count + EMU_WARP_SIZE - 1) / EMU_WARP_SIZE;
    block.polls = 0;
    memset(grid->shared, EMU_GARBAGE, grid->shared_bytes);
    find_ready_warp();
    run_next(&host_stack);
}

void emu_run(const emu_grid *launched)
{
    const unsigned host_mxcsr = _mm_getcsr();
    grid = launched;
    emu_now = (emu_position){.grid_size = grid->grid_size, .block_size = grid->block_size};
    memset(emu_recent, 0, sizeof emu_recent);
    _mm_setcsr(EMU_MXCSR);
    do
        run_block();
    while (advance(&emu_now.block, grid->grid_size));
    _mm_setcsr(host_mxcsr);
}
