/* A variant is a config made concrete for one problem: its source, and how to launch that. A recipe
 * makes variants for other sizes, with no Lua, by the formulas that templates/engine/trace.lua
 * noted while the templates made the first. */
#pragma once

#include "runtime/codegen/script.h"
#include "runtime/cuda/scratch.h"
#include "runtime/problem/form.h"

enum { VARIANT_MAX_PASSES = 18, VARIANT_MAX_SIZES = 112, VARIANT_MAX_CALL_BYTES = 512 };

/* What a kernel's Call may hold beside an address for each role. */
typedef enum call_field {
    FIELD_PLAIN = ROLES,
    FIELD_MAILBOXES,
    FIELD_SCRATCH,
    FIELD_PASS,
    FIELD_INITIAL_PLACE,
    FIELD_INITIAL_VALUE,
    FIELD_INDEX_OFFSET,
    FIELD_REPORT,
    FIELD_TABLE,
    FIELD_ENTRIES,
    FIELD_PARAMETER, /* the first */
    CALL_FIELDS = FIELD_PARAMETER + GSUM_MAX_PARAMETERS
} call_field;

typedef struct variant_pass {
    char kernel[24];
    unsigned blocks, threads;
    unsigned shared_bytes; /* beside what it declares */
    bool for_workspace;    /* only a call with the caller's workspace needs it */
} variant_pass;

/* Each kernel takes (Call, Sizes), which templates/engine/arguments.lua lays out. */
typedef struct variant {
    char *source;     /* its owner frees it */
    bool never_fuses; /* the compiler may not fuse a product with a sum */
    bool dependent;   /* its kernels may begin before the kernel ahead of them ends */
    int npasses, nsizes, call_bytes;
    variant_pass passes[VARIANT_MAX_PASSES];
    int16_t call_offsets[CALL_FIELDS]; /* in bytes; -1 for a field that it lacks */
    scratch_size scratch;
    int64_t sizes[VARIANT_MAX_SIZES]; /* last, so that a copy can leave it out */
} variant;

typedef struct recipe recipe;

/* Takes what templates/engine/variant.lua gives for `f`, from the top of the stack. The caller
 * frees both the recipe and the variant's source, even after a failure. */
gsum_status recipe_read(lua_State *lua, const form *f, variant *v, recipe **out);

/* Changes the numbers in a copy of its first variant to those for `f`, which must differ from its
 * own form only in sizes. False, with no change, if it does not serve those sizes. */
bool recipe_apply(const recipe *r, const form *f, variant *v);
