/* Lists the configs that a search may try. Needs no GPU. */
#pragma once

#include "runtime/select/select.h"

extern const script_file search_scripts[]; /* the Lua in this folder */

typedef struct config_list {
    config *items; /* the caller frees it */
    size_t count;
} config_list;

/* Where to begin a search: the default, a few of each family, and what the selector offers. */
gsum_status configs_starts(const form *f, const gpu_model *gpu, config_list *out);

/* Those that a survey of the problem's region times. The configs of one kernel stand together. */
gsum_status configs_candidates(const form *f, const gpu_model *gpu, config_list *out);

/* What some of a selector's configs become for a problem. NULL, or one that does not suit it,
 * becomes empty. */
gsum_status configs_adapted(const form *f, const gpu_model *gpu, const config *const *configs,
                            size_t count, config_list *out);

/* How a config shares out a problem. It is all 0 for one that does not suit it. */
typedef struct config_launch {
    double tiles, steps, slots, blocks, splits, threads;
    double loads, load_bytes; /* of a thread, in one step */
} config_launch;

/* Gives one for each of some configs, which are as for configs_adapted. */
gsum_status configs_launches(const form *f, const gpu_model *gpu, const config *const *configs,
                             size_t count, config_launch *out);

/* As configs_adapted, for all that the problem's selector offers. */
gsum_status configs_offered(const form *f, const gpu_model *gpu, config_list *out);

/* Those a small step from `centre`, in one parameter or two that trade off. */
gsum_status configs_nearby(const form *f, const gpu_model *gpu, const config *centre,
                           config_list *out);

/* One stage of a wide or an exhaustive search. */
typedef struct config_layer {
    config heading; /* no config, but a name shared by the centres that count as one */
    int64_t space;  /* for "shapes", the number of configs in the whole space; otherwise 0 */
    config_list configs;
} config_layer;

/* Lists one of the layers of sweep.lua around `centre`. The list may be empty. */
gsum_status configs_layer(const form *f, const gpu_model *gpu, const char *name,
                          const config *centre, config_layer *out);

/* A read_answer for a Lua list of configs. A failure leaves nothing to free. */
gsum_status configs_read(lua_State *lua, void *list);
