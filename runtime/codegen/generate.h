/* Asks the templates which configs suit a problem, and for the kernels of one. Needs no GPU. */
#ifndef RUNTIME_CODEGEN_GENERATE_H
#define RUNTIME_CODEGEN_GENERATE_H

#include "base/gpu.h"
#include "runtime/codegen/script.h"
#include "runtime/problem/form.h"

/* A family and a value for each of its parameters: "family=whole,block=256,items=4,...".
 * The functions here always spell one config the same way. */
typedef struct config {
    char text[256];
} config;

/* Completes `settings` ("block=512,unroll=4", a whole config, or "") from the family's default and
 * checks it against the family's space. Without `family=`, the problem's default family is used. */
gsum_status generate_config(const form *f, const gpu_model *gpu, const char *settings, config *out);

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

enum { GENERATE_TEXTS = 5 };

/* A call of a Lua function: (problem, gpu, texts...) -> its answer, or nil and why. */
typedef struct generate_request {
    const script_file *files; /* a tool's own, which the module is among; or NULL */
    const char *module, *function;
    const form *form;
    const gpu_model *gpu;
    const char *texts[GENERATE_TEXTS]; /* up to the first NULL */
    script_task read_answer;           /* finds it on top of the stack */
    void *out;
} generate_request;

gsum_status generate_ask(const generate_request *r);

#endif
