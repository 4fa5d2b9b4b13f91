#include "tuner/survey/forest.h"

#include "base/error.h"

#include <stdbool.h>
#include <stdlib.h>

enum { TRIES = 16, LEAF = -1 };

/* The node for inputs under `value` follows it. A leaf's value is its prediction. */
typedef struct forest_node {
    int input;
    float value;
    size_t other;
} forest_node;

typedef const forest_example *member;

/* How much a split lowers the sum of squared errors, plus a constant; 0 if a side is empty. */
static double merit_of(const member *members, size_t count, forest_node split)
{
    double sums[2] = {0}, counts[2] = {0};
    for (size_t i = 0; i < count; i++) {
        int side = members[i]->inputs[split.input] < split.value;
        sums[side] += members[i]->output;
        counts[side]++;
    }
    return counts[0] && counts[1]
               ? 1 + sums[0] * sums[0] / counts[0] + sums[1] * sums[1] / counts[1]
               : 0;
}

/* A limit lies between the values of two members. */
static forest_node draw_split(const member *members, size_t count, unsigned short seed[3])
{
    int input = (int)(nrand48(seed) % FOREST_INPUTS);
    float a = members[(size_t)nrand48(seed) % count]->inputs[input];
    float b = members[(size_t)nrand48(seed) % count]->inputs[input];
    return (forest_node){.input = a == b ? LEAF : input,
                         .value = a + (float)erand48(seed) * (b - a)};
}

static forest_node best_split(const member *members, size_t count, unsigned short seed[3])
{
    forest_node best = {.input = LEAF};
    double most = 0;
    for (int tried = 0, drawn = 0; count > 1 && tried < TRIES && drawn < 4 * FOREST_INPUTS;
         drawn++) {
        forest_node split = draw_split(members, count, seed);
        double merit = split.input == LEAF ? 0 : merit_of(members, count, split);
        tried += merit > 0;
        best = merit > most ? split : best;
        most = merit > most ? merit : most;
    }
    return best;
}

/* NOLINTNEXTLINE(misc-no-recursion): each side has fewer members */
static void grow(forest *f, member *members, size_t count, unsigned short seed[3])
{
    forest_node *node = &f->nodes[f->count++];
    size_t under = 0;
    *node = best_split(members, count, seed);
    for (size_t i = 0; i < count; i++) {
        member each = members[i];
        if (node->input == LEAF) {
            node->value += each->output / (float)count;
        } else if (each->inputs[node->input] < node->value) {
            members[i] = members[under];
            members[under++] = each;
        }
    }
    if (node->input == LEAF)
        return;
    grow(f, members, under, seed);
    node->other = f->count;
    grow(f, members + under, count - under, seed);
}

gsum_status forest_grow(forest *out, const forest_example *examples, size_t count)
{
    unsigned short seed[3] = {0};
    member *members = (member *)calloc(count, sizeof(const forest_example *));
    *out = (forest){.nodes = calloc(2 * count * FOREST_TREES, sizeof *out->nodes)};
    bool whole = members && out->nodes;
    for (size_t i = 0; whole && i < count; i++)
        members[i] = &examples[i];
    for (int tree = 0; whole && tree < FOREST_TREES; tree++) {
        out->roots[tree] = out->count;
        grow(out, members, count, seed);
    }
    free((void *)members);
    return whole ? GSUM_OK : FAIL_NO_MEMORY();
}

double forest_predict(const forest *f, const float inputs[FOREST_INPUTS])
{
    double sum = 0;
    for (int tree = 0; tree < FOREST_TREES; tree++) {
        const forest_node *node = &f->nodes[f->roots[tree]];
        while (node->input != LEAF)
            node = inputs[node->input] < node->value ? node + 1 : &f->nodes[node->other];
        sum += node->value;
    }
    return sum / FOREST_TREES;
}
