/* A selector chooses configs for any problem of one region. It is a pool of configs in order of
 * merit, and a tree of questions about the problem's features. Each node on the way to a leaf may
 * put one config first. The first that suits the problem is used. */
#pragma once

#include "db/db.h"
#include "runtime/codegen/generate.h"
#include "runtime/select/features.h"

enum { SELECTOR_MOST_DEPTH = 24, SELECTOR_MOST_POOL = 64 };

typedef struct selector_node {
    int number;  /* the root is 1, and n leads to 2n for yes and 2n + 1 for no; 0 in the pool */
    int feature; /* it asks whether this is under `below`; -1 if it asks nothing */
    double below;
    int problems;    /* that came here when it was fitted; in the pool, that the config suited */
    double slowdown; /* of those problems over their fastest times, in geometric mean */
    config config;   /* may be empty */
} selector_node;

typedef struct selector {
    int64_t survey; /* its id in its source */
    db_source source;
    gpu_model gpu;
    int region;
    selector_node *nodes; /* by number, so the pool is first; its owner frees them */
    size_t count, capacity;
} selector;

/* False if memory ran out. */
bool selector_add(selector *s, const selector_node *node);

typedef struct selector_path {
    int depth;
    const selector_node *nodes[SELECTOR_MOST_DEPTH]; /* from the root */
} selector_path;

/* A tree that lacks a node just ends there. */
selector_path selector_walk(const selector *s, const features *of);

enum { SELECTOR_MOST_CHOICES = SELECTOR_MOST_DEPTH + SELECTOR_MOST_POOL };

/* Lists the nodes whose configs are to be tried, in order, and gives their number. */
size_t selector_choices(const selector *s, const selector_path *way,
                        const selector_node *out[SELECTOR_MOST_CHOICES]);
