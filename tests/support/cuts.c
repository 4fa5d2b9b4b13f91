#include "tests/support/cuts.h"

#include <math.h>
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
    int64_t length = g->index_type ? g->index_count : walk_count(&r.reduced);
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
    return (cutting){offsets, g->has_ends ? ends : NULL, g->index_type ? indices : NULL, NULL};
}

static int64_t draw_key(int64_t place, int64_t length, int64_t groups, spread kind, rng *random)
{
    if (kind == KEYS_SORTED)
        return place * groups / length;
    if (kind == KEYS_ZIPF)
        return (int64_t)pow((double)groups + 1, (double)rng_between(random, 0, 9999) / 10000) - 1;
    return kind == KEYS_ONE_HOT && rng_one_in(random, 2) ? groups / 2
                                                         : rng_between(random, 0, groups - 1);
}

cutting cuts_draw_keys(int64_t length, int64_t groups, gsum_type type, spread kind, rng *random)
{
    static int64_t *memory;
    free(memory);
    memory = allocate((2 * length + groups + 2) * sizeof *memory);
    int64_t *keys = memory, *indices = keys + length, *offsets = indices + length;
    int64_t used = groups > type_highest(type) ? (int64_t)type_highest(type) + 1 : groups;
    for (int64_t i = 0; i < length; i++) {
        bool is_left_out =
            groups == 0 || (kind == KEYS_ONE_HOT && type_lowest(type) < 0 && rng_one_in(random, 9));
        keys[i] =
            is_left_out ? rng_between(random, -128, -1) : draw_key(i, length, used, kind, random);
        if (!is_left_out)
            offsets[keys[i] + 2]++;
    }
    for (int64_t g = 0; g < groups; g++)
        offsets[g + 2] += offsets[g + 1];
    for (int64_t i = 0; i < length; i++)
        if (keys[i] >= 0)
            indices[offsets[keys[i] + 1]++] = i;
    return (cutting){offsets, NULL, indices, keys};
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
