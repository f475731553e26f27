/* Memory in each of the places where a target may put an operand. */
#include "tests/harness/target.h"
#include <sys/mman.h>
#include <unistd.h>

/* Device blocks that fit are cut from an arena, since allocating costs more than most cases. */
enum { ARENA_BYTES = 16 << 20, HOST_ALIGNMENT = 64, DEVICE_ALIGNMENT = 256 };

static size_t round_up(size_t n, size_t unit)
{
    return (n + unit - 1) / unit * unit;
}

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static unsigned char *map_guarded(size_t size, place p)
{
    const size_t page = page_size(), usable = round_up(size, page);
    unsigned char *base =
        mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED || mprotect(base + page, usable, PROT_READ | PROT_WRITE))
        abort();
    return base + page + (p == PLACE_BEFORE_GUARD ? usable - size : 0);
}

static void unmap_guarded(const block *b)
{
    const size_t page = page_size();
    munmap(b->data - (uintptr_t)b->data % page - page, round_up(b->size, page) + 2 * page);
}

static unsigned char *cut_from_arena(target *t, size_t size)
{
    void *arena = t->arena;
    if (!arena)
        require(wf_alloc(t->gpu, ARENA_BYTES, &arena));
    t->arena = arena;
    unsigned char *data = t->arena + t->arena_used;
    t->arena_used += round_up(size, DEVICE_ALIGNMENT);
    t->arena_blocks++;
    return data;
}

static unsigned char *reserve(target *t, place p, size_t size)
{
    void *data = NULL;
    if (p == PLACE_DEVICE)
        return cut_from_arena(t, size);
    if (p == PLACE_DEVICE_ALONE)
        require(wf_alloc(t->gpu, size, &data));
    else if (p != PLACE_HOST)
        data = map_guarded(size, p);
    else if (posix_memalign(&data, HOST_ALIGNMENT, size))
        abort();
    return data;
}

block block_create(target *t, place p, const void *bytes, size_t size)
{
    if (p == PLACE_EITHER)
        p = PLACE_DEVICE;
    if (p == PLACE_DEVICE && size > ARENA_BYTES - t->arena_used)
        p = PLACE_DEVICE_ALONE;
    const block b = {reserve(t, p, size), size, p};
    if (on_device(p))
        require(wf_copy(t->gpu, b.data, bytes, size));
    else
        memcpy(b.data, bytes, size);
    return b;
}

unsigned char *block_fetch(target *t, block *b)
{
    if (on_device(b->place)) {
        const block copy = {reserve(t, PLACE_HOST, b->size), b->size, PLACE_HOST};
        require(wf_copy(t->gpu, copy.data, b->data, b->size));
        block_destroy(t, b);
        *b = copy;
    }
    return b->data;
}

void block_destroy(target *t, block *b)
{
    if (b->place == PLACE_HOST)
        free(b->data);
    else if (b->place == PLACE_DEVICE_ALONE)
        require(wf_free(t->gpu, b->data));
    else if (b->place != PLACE_DEVICE)
        unmap_guarded(b);
    else if (--t->arena_blocks == 0)
        t->arena_used = 0;
    *b = (block){0};
}
