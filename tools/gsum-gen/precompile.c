#include "tools/gsum-gen/precompile.h"

#include "base/error.h"
#include "runtime/compile/cache.h"
#include "runtime/problem/text.h"
#include "tools/cli/cli.h"
#include "tools/cli/table.h"
#include "tools/gsum-gen/needed.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_THREADS = 16 };

/* The kernels of one SM version, which several threads work through. */
typedef struct batch {
    needed needed;
    const char *folder;
    compile_target target; /* with the oldest driver that runs them */
    atomic_size_t next, compiled, failed;
    atomic_bool unwritable;
} batch;

static gsum_status store_kernel(batch *b, const needed_kernel *k)
{
    cubin code = {0};
    gsum_status status = GSUM_OK;
    if (!cache_read_from(b->folder, k->source, b->target, &code) ||
        code.compiler != compile_identity(b->target)) {
        free(code.bytes);
        TRY(compile_source(k->source,
                           (compile_target){b->target.sm, b->target.driver_version, k->never_fuses},
                           &code, NULL));
        status = cache_write_to(b->folder, k->source, b->target, code);
        b->compiled += status == GSUM_OK;
    }
    free(code.bytes);
    return status;
}

static void *store_kernels(void *context)
{
    batch *b = context;
    for (size_t i; !b->unwritable && (i = b->next++) < b->needed.nkernels;) {
        gsum_problem problem = form_to_problem(b->needed.kernels[i].problem);
        gsum_status status = store_kernel(b, &b->needed.kernels[i]);
        if (status == GSUM_OK)
            continue;
        b->failed++;
        flockfile(stderr);
        if (status != GSUM_ERROR_FILE)
            cli_warn("'%s' for sm_%d: %s", problem_print(&problem).text, b->target.sm,
                     gsum_last_error());
        else if (!atomic_exchange(&b->unwritable, true))
            cli_warn("%s", gsum_last_error());
        funlockfile(stderr);
    }
    return NULL;
}

static void store_on_every_core(batch *b)
{
    cpu_set_t set;
    int cores = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
    pthread_t threads[MOST_THREADS];
    int count = 0;
    while (count < cores - 1 && count < MOST_THREADS &&
           pthread_create(&threads[count], NULL, store_kernels, b) == 0)
        count++;
    store_kernels(b);
    while (count > 0)
        pthread_join(threads[--count], NULL);
}

static gsum_status add_row(table *t, const batch *b)
{
    char *names = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&names, &size);
    if (!out)
        return FAIL_NO_MEMORY();
    const gpu_model *models = b->needed.models;
    size_t named = 0;
    for (; named < b->needed.nmodels && *models[named].name; named++)
        fprintf(out, "%s%s", named ? ", " : "", models[named].name);
    if (named < b->needed.nmodels)
        fprintf(out, "%s with up to %d multiprocessors", named ? ", and any other" : "any",
                NEEDED_MOST_MULTIPROCESSORS);
    bool listed = fclose(out) == 0;
    int oldest_driver = b->target.driver_version / 1000;
    table_number(t, b->target.sm);
    table_number(t, (double)b->needed.nkernels);
    table_number(t, (double)b->compiled);
    table_number(t, oldest_driver);
    table_text(t, names);
    free(names);
    return listed ? GSUM_OK : FAIL_NO_MEMORY();
}

static gsum_status cover(batch *b, const workload *problems, const precompile_options *o, table *t)
{
    int version = 0;
    TRY(needed_find(problems, b->target.sm, o->gpu_name, o->pool, &b->needed));
    if (b->needed.nmodels == 0)
        return FAIL(GSUM_ERROR_INVALID,
                    "no database has an sm_%d model named like '%s'; 'gsum-db show' lists them",
                    b->target.sm, o->gpu_name);
    TRY(compile_version(b->target, &version));
    b->target.driver_version = version;
    store_on_every_core(b);
    return b->unwritable ? FAIL(GSUM_ERROR_FILE, "%s is incomplete", b->folder) : add_row(t, b);
}

gsum_status precompile(const workload *problems, const precompile_options *o)
{
    static const table_column columns[] = {
        {"sm", "sm", 0, NULL},
        {"kernels", "kernels", 0, NULL},
        {"compiled", "compiled now", 0, NULL},
        {"oldest_driver", "oldest driver's CUDA", 0, NULL},
        {"models", "GPU models", 0, NULL},
    };
    table t = {.columns = columns, .ncolumns = sizeof columns / sizeof *columns};
    gsum_status status = GSUM_OK;
    size_t failed = 0;
    for (int i = 0; i < o->nsms && status == GSUM_OK; i++) {
        batch b = {.folder = o->folder, .target = {.sm = o->sms[i]}};
        status = cover(&b, problems, o, &t);
        failed += b.failed;
        needed_free(&b.needed);
    }
    if (status == GSUM_OK)
        status = table_print(&t, o->json ? TABLE_JSON : TABLE_ALIGNED, stdout);
    table_clear(&t);
    if (status == GSUM_OK && failed)
        return FAIL(GSUM_ERROR_COMPILE, "%zu of the kernels did not compile", failed);
    return status;
}
