/* Reads configs, and walks through a family's space from neighbour to neighbour. */
#pragma once

#include "tests/support/suite.h"
#include "tuner/search/configs.h"

/* The name of a family, or one setting. */
typedef struct label {
    char text[48];
} label;

/* A set of labels. */
typedef struct label_set {
    label items[512];
    int count;
} label_set;

bool label_set_has(const label_set *set, label w);
bool label_set_add(label_set *set, label w); /* false if it was there */

form form_of(const gsum_problem *problem);

/* Completes `settings`; false if they do not suit the problem. */
bool config_for(const gsum_problem *problem, const gpu_model *gpu, const char *settings,
                config *out);

/* A family's default; false if the family does not serve the problem. */
bool config_of_family(const gsum_problem *problem, const gpu_model *gpu, label family, config *out);

/* A plan on the test's device. `settings` may be NULL. */
gsum_plan *plan_with(const gsum_problem *problem, const char *settings);

typedef enum config_set {
    CONFIGS_STARTS,
    CONFIGS_NEIGHBOURS, /* those that differ from `centre` in one parameter */
    CONFIGS_ALL         /* the whole space of every family that applies */
} config_set;

config_list configs_of(const gsum_problem *problem, const gpu_model *gpu, config_set set,
                       const config *centre);

/* Lists a few configs that between them have every setting of `start`'s family that is not yet in
 * `seen`, and adds those settings to it. A whole space is too large to list. */
config_list config_cover(const gsum_problem *problem, const gpu_model *gpu, config start,
                         label_set *seen, rng *random);

/* Changes one parameter after another at random, within the family. */
config config_wander(const gsum_problem *problem, const gpu_model *gpu, config start, rng *random);

label config_family(const config *c);

/* The setting at this position, such as "block=256"; false past the last. The family is at 0. */
bool config_setting(const config *c, int position, label *out);
