/* Finds the kernel families and their configs by asking the generator about a list of shapes, so
 * that a new family is tested with no change to the suites. */
#pragma once

#include "tests/support/configs.h"

/* For suites that run without a device. */
extern const gpu_model sample_gpu;

/* A shape is a problem's text without operator and type, with one extent left open: "Nx3 axes=0".
 * Between them, the shapes must meet every family. */
extern const char *const shapes[];
extern const int shape_count;

/* A value of N at which the families of a shape are looked for. */
enum { USUAL_EXTENT = 1500 };

gsum_problem shape_problem(const char *shape, gsum_op op, gsum_type type, int64_t extent);

/* The value of N that gives a shape about this many elements. */
int64_t shape_extent(const char *shape, int64_t elements);

/* One family on one shape. */
typedef struct specimen {
    label family;
    const char *shape;
    bool first; /* of its family */
} specimen;

/* Every pair of a family and a shape that it serves, ended by one with no shape. */
const specimen *specimens(const gpu_model *gpu);

#define EACH_SPECIMEN(s, gpu) for (const specimen *(s) = specimens(gpu); (s)->shape; (s)++)

#define EACH_FAMILY(s, gpu)                                                                        \
    EACH_SPECIMEN (s, gpu)                                                                         \
        if ((s)->first)

/* Gives a problem a random one of the family's shapes, of up to about this many elements, and
 * returns the family's default config for it on the test's device. */
config family_place(label family, gsum_problem *problem, int64_t elements, rng *random);

/* The same, for a problem that the family need not serve. */
bool family_try_place(label family, gsum_problem *problem, int64_t elements, rng *random,
                      config *out);

/* The default for a shape of 2^20 elements, which spreads over many blocks. Forcing it on every
 * size saves compiling a kernel for each. */
config config_for_many_blocks(const char *shape, gsum_op op, gsum_type type, const gpu_model *gpu);
