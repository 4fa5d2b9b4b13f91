#include "tests/segments/cuts.h"

#include <stdlib.h>

static int64_t weight_of(lengths kind, int64_t segment, int64_t giant, rng *random)
{
    switch (kind) {
    case LENGTHS_UNIFORM:
        return rng_between(random, 0, 1000);
    case LENGTHS_SKEWED:
        return 100000 / rng_between(random, 1, 1000) / rng_between(random, 1, 100);
    case LENGTHS_ONE_GIANT:
        return segment == giant;
    default:
        return segment / (1 + giant / 3) % 2 ? 0 : rng_between(random, 1, 3);
    }
}

static void draw_offsets(int64_t *offsets, int64_t count, int64_t length, lengths kind, rng *random)
{
    int64_t first = rng_one_in(random, 3) ? rng_between(random, 0, length / 4) : 0;
    int64_t last = length - (rng_one_in(random, 3) ? rng_between(random, 0, length / 4) : 0);
    int64_t giant = rng_between(random, 0, count - (count > 0));
    offsets[0] = 0;
    for (int64_t s = 0; s < count; s++)
        offsets[s + 1] = offsets[s] + weight_of(kind, s, giant, random);
    int64_t total = offsets[count] + (offsets[count] == 0);
    for (int64_t s = 0; s <= count; s++)
        offsets[s] = first + offsets[s] * (last - first) / total;
}

static void draw_ends(int64_t *offsets, int64_t *ends, int64_t count, int64_t length, rng *random)
{
    bool shuffles = rng_one_in(random, 2);
    for (int64_t s = 0; s < count; s++) {
        int64_t end = offsets[s + 1] + (rng_one_in(random, 2) ? rng_between(random, -9, 40) : 0);
        ends[s] = end < offsets[s] ? offsets[s] : end > length ? length : end;
    }
    for (int64_t s = 1; s < count && shuffles; s++) {
        int64_t other = rng_between(random, 0, s), begin = offsets[s], end = ends[s];
        offsets[s] = offsets[other], ends[s] = ends[other];
        offsets[other] = begin, ends[other] = end;
    }
}

cutting cuts_draw(const gsum_problem *problem, lengths kind, rng *random)
{
    static int64_t *memory;
    const gsum_segments *g = problem->segments;
    reference r = reference_of(problem);
    int64_t length = walk_count(&r.index.reduced);
    free(memory);
    memory = allocate((2 * g->count + 1 + g->index_count) * sizeof *memory);
    int64_t *offsets = memory, *ends = offsets + g->count + 1, *indices = ends + g->count;
    draw_offsets(offsets, g->count, length, kind, random);
    if (g->has_ends)
        draw_ends(offsets, ends, g->count, length, random);
    for (int64_t i = 0; i < g->index_count; i++) /* no call may look at one that no segment has */
        indices[i] = -1;
    for (int64_t s = 0; s < g->count && g->index_type; s++)
        for (int64_t i = offsets[s]; i < (g->has_ends ? ends[s] : offsets[s + 1]); i++)
            indices[i] = rng_between(random, 0, walk_count(&r.reduced) - 1);
    return (cutting){offsets, g->has_ends ? ends : NULL, g->index_type ? indices : NULL};
}

void *cuts_upload(const int64_t *values, int64_t count, gsum_type type)
{
    void *host = allocate(count * type_bytes(type) + 1);
    for (int64_t i = 0; i < count; i++)
        value_store(type, host, i, values[i]);
    void *copy = gpu_copy_of(host, count * type_bytes(type));
    free(host);
    return copy;
}
