#include "runtime/compile/library.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/paths.h"
#include "runtime/compile/cache.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { BUCKETS = 256 };

typedef struct entry {
    struct entry *next;
    pthread_mutex_t lock;   /* held while loading, so that each source is compiled once */
    const variant *variant; /* of the thread that holds the lock */
    CUlibrary library;
    uint64_t hash;
    int sm;
    char source[];
} entry;

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static entry *table[BUCKETS];

static entry *find_or_add(const char *source, int sm)
{
    size_t size = strlen(source) + 1;
    uint64_t hash = hash_bytes(0, source, size);
    entry **bucket = &table[hash % BUCKETS];
    pthread_mutex_lock(&table_lock);
    entry *e = *bucket;
    while (e && (e->hash != hash || e->sm != sm || strcmp(e->source, source) != 0))
        e = e->next;
    if (!e && (e = malloc(sizeof *e + size))) {
        *e = (entry){*bucket, PTHREAD_MUTEX_INITIALIZER, NULL, NULL, hash, sm};
        memcpy(e->source, source, size);
        *bucket = e;
    }
    pthread_mutex_unlock(&table_lock);
    return e;
}

/* The driver loads lazily, and may not look at the code until it is asked for a kernel. */
static gsum_status load_code(entry *e, cubin code)
{
    CUlibrary library = NULL;
    CUkernel kernel = NULL;
    TRY(CU(LibraryLoadData, &library, code.bytes, NULL, NULL, 0, NULL, NULL, 0));
    gsum_status status = CU(LibraryGetKernel, &kernel, library, e->variant->passes[0].kernel);
    if (status == GSUM_OK)
        e->library = library;
    else
        cu.LibraryUnload(library);
    return status;
}

/* Frees the code. One that the driver rejects is a miss. */
static bool load_cached(entry *e, cubin code)
{
    bool loaded = load_code(e, code) == GSUM_OK;
    free(code.bytes);
    if (!loaded)
        error_log("a cached kernel was not loaded: %s", gsum_last_error());
    return loaded;
}

/* A driver also runs what the NVRTC of an earlier major version compiled. */
static gsum_status load_from_site(entry *e, const char *folder, compile_target target)
{
    TRY(path_check_trusted(folder));
    bool rejected = false;
    for (; target.driver_version >= COMPILE_OLDEST_VERSION; target.driver_version -= 1000) {
        cubin code = {0};
        if (!cache_read_from(folder, e->source, target, &code))
            continue;
        if (load_cached(e, code))
            return GSUM_OK;
        rejected = true;
    }
    if (rejected)
        return FAIL(GSUM_ERROR_FILE, "the driver rejected the one in %s", folder);
    return FAIL(GSUM_ERROR_FILE,
                "%s has no intact one for this config, sm_%d and this driver (run 'gsum-gen "
                "--precompile' with this node's tunings)",
                folder, target.sm);
}

static gsum_status load_own(entry *e, compile_target target)
{
    cubin code = {0};
    if (cache_read(e->source, target, &code) && load_cached(e, code))
        return GSUM_OK;
    TRY(compile_source(e->source, target, &code, NULL));
    error_log("compiled a kernel for sm_%d", e->sm);
    gsum_status status = load_code(e, code);
    if (status == GSUM_OK)
        cache_write(e->source, target, code);
    free(code.bytes);
    return status;
}

static gsum_status load(entry *e)
{
    compile_target target = {e->sm, driver_version(), e->variant->never_fuses};
    const char *site = path_setting("GSUM_SITE_CACHE");
    if (site && load_from_site(e, site, target) == GSUM_OK)
        return GSUM_OK;
    char miss[320] = "";
    if (site) {
        snprintf(miss, sizeof miss, "no kernel from GSUM_SITE_CACHE: %s", gsum_last_error());
        error_log("%s", miss);
    }
    gsum_status status = load_own(e, target);
    if (site && status == GSUM_ERROR_NO_COMPILER)
        error_set("%s; and %s", miss, gsum_last_error());
    return status;
}

gsum_status library_get(const variant *v, int sm, CUlibrary *out)
{
    entry *e = find_or_add(v->source, sm);
    if (!e)
        return FAIL_NO_MEMORY();
    pthread_mutex_lock(&e->lock);
    e->variant = v;
    gsum_status status = e->library ? GSUM_OK : load(e);
    *out = e->library;
    pthread_mutex_unlock(&e->lock);
    return status;
}
