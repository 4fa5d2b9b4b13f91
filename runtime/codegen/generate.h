/* Asks the templates which configs suit a problem, and for the kernels of one. Needs no GPU. */
#pragma once

#include "base/gpu.h"
#include "runtime/codegen/recipe.h"

/* A family and a value for each of its parameters: "family=whole,block=256,items=4,...".
 * The functions here always spell one config the same way. */
typedef struct config {
    char text[256];
} config;

/* Completes `settings` ("block=512,unroll=4", a whole config, or "") from the family's default and
 * checks it against the family's space. Without `family=`, the problem's default family is used. */
gsum_status generate_config(const form *f, const gpu_model *gpu, const char *settings, config *out);

/* A failure leaves nothing to free. */
gsum_status generate_variant(const form *f, const gpu_model *gpu, const config *c, variant *out);

typedef struct candidate_config {
    const char *config;
    bool adapts; /* it is a selector's, to be cut down to fit the problem's operator and type */
    char refusal[128]; /* set for one that was passed over */
} candidate_config;

typedef struct config_choice {
    candidate_config *candidates;
    size_t count;
    bool builds; /* whether to make the variant and the recipe, which the caller then frees */

    size_t index; /* of the first candidate that suits, or `count` for the default */
    config config;
    variant variant;
    recipe *recipe; /* serves only the sizes for which the same choice would be made */
} config_choice;

gsum_status generate_choice(const form *f, const gpu_model *gpu, config_choice *choice);

enum { GENERATE_TEXTS = 5 };

/* A call of a Lua function: (problem, gpu, texts...) -> its answer, or nil and why. */
typedef struct generate_request {
    const script_file *files; /* a tool's own, which the module is among; or NULL */
    const char *module, *function;
    const form *form;
    const gpu_model *gpu;
    const char *texts[GENERATE_TEXTS]; /* NULL is nil */
    script_task read_answer;           /* finds it on top of the stack */
    void *out;
} generate_request;

gsum_status generate_ask(const generate_request *r);
