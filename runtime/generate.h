/* Asks the templates which configs suit a problem, and for the kernels of one. Needs no GPU. */
#ifndef RUNTIME_GENERATE_H
#define RUNTIME_GENERATE_H

#include "base/gpu.h"
#include "runtime/form.h"

/* A family and a value for each of its parameters: "family=whole,block=256,items=4,...".
 * The functions here always spell one config the same way. */
typedef struct config {
    char text[256];
} config;

/* Completes `settings` ("block=512,unroll=4", a whole config, or "") from the family's default and
 * checks it against the family's space. Without `family=`, the problem's default family is used. */
gsum_status generate_config(const form *f, const gpu_model *gpu, const char *settings, config *out);

typedef enum config_set {
    CONFIGS_STARTS,     /* where to begin a search: the default, then a few of each family */
    CONFIGS_NEARBY,     /* a small step from `centre`, in one parameter or two that trade off */
    CONFIGS_NEIGHBOURS, /* only for tests: those that differ from `centre` in one parameter */
    CONFIGS_ALL         /* only for tests: the whole space of every family that applies */
} config_set;

typedef struct config_list {
    config *items; /* the caller frees it */
    size_t count;
} config_list;

/* Lists valid configs. Only CONFIGS_NEIGHBOURS and CONFIGS_NEARBY read `centre`. */
gsum_status generate_configs(const form *f, const gpu_model *gpu, config_set set,
                             const config *centre, config_list *out);

/* One stage of a wide or an exhaustive search. */
typedef struct config_layer {
    config heading; /* no config, but a name shared by the centres that count as one */
    int64_t space;  /* for "shapes", the number of configs in the whole space; otherwise 0 */
    config_list configs;
} config_layer;

/* Lists one of the layers of templates/sweep.lua around `centre`. The list may be empty. */
gsum_status generate_layer(const form *f, const gpu_model *gpu, const char *name,
                           const config *centre, config_layer *out);

/* The blocks of a config's first kernel. `f` need not have its code. */
gsum_status generate_blocks(const form *f, const gpu_model *gpu, const config *c, int64_t *out);

enum { VARIANT_MAX_LAUNCHES = 3, VARIANT_MAX_SIZES = 112, VARIANT_MAX_ZEROED = 8 << 20 };

typedef struct scratch_size {
    size_t zeroed; /* mailboxes, which start at zero; a multiple of 16 */
    size_t plain;  /* bytes with any contents */
} scratch_size;

typedef struct variant_launch {
    char kernel[32];
    unsigned blocks, threads;
    bool dependent;     /* may begin before the kernel ahead of it in the stream ends */
    bool for_workspace; /* only a call with the caller's workspace needs it */
} variant_launch;

/* One config made concrete for one problem. Each kernel takes (Call, Sizes). */
typedef struct variant {
    char *source; /* the caller frees it */
    int nlaunches, nsizes;
    variant_launch launches[VARIANT_MAX_LAUNCHES];
    int64_t sizes[VARIANT_MAX_SIZES];
    scratch_size scratch;
} variant;

gsum_status generate_variant(const form *f, const gpu_model *gpu, const config *c, variant *out);

typedef struct header_request {
    const char *name;             /* the namespace */
    const char *problem, *origin; /* for its heading */
    const char *tuned, *settings; /* a whole config or "", and changes to it */
} header_request;

typedef struct exported {
    char *source; /* the caller frees it */
    config config;
} exported;

/* A variant as a self-contained CUDA C++ header: see docs/headers.md. `f` must have results. */
gsum_status generate_header(const form *f, const gpu_model *gpu, const header_request *wanted,
                            exported *out);

/* A digest of the kernels' templates, which tells whether a tuning was measured with these. */
const char *generate_version(void);

#endif
