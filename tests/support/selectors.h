/* Stores selectors that are written out in a test. */
#pragma once

#include "db/write/surveys.h"
#include "tests/support/suite.h"

/* The pool's members come first, in their order. Node n leads to 2n for yes, and 2n + 1 for no. */
#define IN_POOL(text)                                                                              \
    {                                                                                              \
        .number = 0, .feature = "", .config = (text)                                               \
    }
#define LEAF(n, text)                                                                              \
    {                                                                                              \
        .number = (n), .feature = "", .config = (text)                                             \
    }
#define QUESTION(n, name, limit, text)                                                             \
    {                                                                                              \
        .number = (n), .feature = (name), .below = (limit), .config = (text)                       \
    }

void selector_store(const char *file, const gpu_model *gpu, const char *region,
                    const db_node *nodes, int count);

#define STORE_SELECTOR(file, gpu, region, ...)                                                     \
    selector_store(file, gpu, region, (const db_node[]){__VA_ARGS__},                              \
                   COUNT(((const db_node[]){__VA_ARGS__})))
