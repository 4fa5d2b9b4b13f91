#include "runtime/compile/cache.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/paths.h"
#include "runtime/compile/evict.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LARGEST_FILE = 64 << 20, LARGEST_CACHE = 512 << 20, WRITES_PER_EVICTION = 64 };

/* A file is the cubin, then its source, then this. The source rules out a clash of names. */
typedef struct trailer {
    char magic[8];
    uint64_t code_size, compiler, checksum;
} trailer;

static trailer trailer_of(cubin code, int sm)
{
    return (trailer){"gsum-k2", code.size, code.compiler,
                     hash_bytes(hash_word((uint64_t)sm, code.compiler), code.bytes, code.size)};
}

static uint64_t hash_of(const char *source)
{
    return hash_bytes(0, source, strlen(source));
}

static gsum_status locate(const char *folder, const char *source, compile_target target, path *file)
{
    if (!path_format(file, "%s/%016" PRIx64 ".sm_%d.cuda%d", folder, hash_of(source), target.sm,
                     target.driver_version / 1000))
        return FAIL(GSUM_ERROR_FILE, "the cache's path is too long");
    return GSUM_OK;
}

/* Also true of a draft, which a writer that was killed leaves behind. */
static bool is_kernel_name(const char *name)
{
    return strspn(name, "0123456789abcdef") == 16 &&
           fnmatch(".sm_[0-9]*.cuda[0-9]*", name + 16, 0) == 0;
}

bool cache_read_from(const char *folder, const char *source, compile_target target, cubin *out)
{
    path file;
    char *bytes = NULL;
    size_t size = 0;
    if (locate(folder, source, target, &file) != GSUM_OK || path_check_trusted(folder) != GSUM_OK ||
        path_read_trusted(file.text, LARGEST_FILE, &bytes, &size) != GSUM_OK)
        return false;
    size_t source_size = strlen(source);
    if (size > source_size + sizeof(trailer)) {
        trailer found;
        memcpy(&found, bytes + size - sizeof found, sizeof found);
        cubin code = {bytes, size - source_size - sizeof found, found.compiler};
        trailer expected = trailer_of(code, target.sm);
        if (memcmp(bytes + code.size, source, source_size) == 0 &&
            memcmp(&found, &expected, sizeof expected) == 0) {
            *out = code;
            return true;
        }
    }
    error_log("%s is damaged", file.text);
    free(bytes);
    return false;
}

/* Renaming means that no reader, in any process, sees half a file. */
gsum_status cache_write_to(const char *folder, const char *source, compile_target target,
                           cubin code)
{
    path file;
    path draft;
    TRY(locate(folder, source, target, &file));
    TRY(path_make_parents(file.text));
    TRY(path_check_trusted(folder));
    int descriptor =
        path_format(&draft, "%s.XXXXXX", file.text) ? mkostemp(draft.text, O_CLOEXEC) : -1;
    if (descriptor < 0)
        return FAIL(GSUM_ERROR_FILE, "cannot write in %s: %m", folder);

    trailer end = trailer_of(code, target.sm);
    struct iovec parts[] = {
        {code.bytes, code.size}, {(void *)source, strlen(source)}, {&end, sizeof end}};
    size_t size = code.size + parts[1].iov_len + sizeof end;
    errno = ENOSPC; /* a short write sets none */
    bool written = writev(descriptor, parts, 3) == (ssize_t)size && fchmod(descriptor, 0644) == 0;
    if (close(descriptor) == 0 && written && rename(draft.text, file.text) == 0)
        return GSUM_OK;
    gsum_status status = FAIL(GSUM_ERROR_FILE, "cannot write %s: %m", file.text);
    unlink(draft.text);
    return status;
}

bool cache_read(const char *source, compile_target target, cubin *out)
{
    path folder;
    cubin code = {0};
    if (path_of_cache(&folder) != GSUM_OK || !cache_read_from(folder.text, source, target, &code))
        return false;
    uint64_t in_use = compile_identity(target);
    if (in_use && in_use != code.compiler) {
        free(code.bytes);
        return false;
    }
    *out = code;
    return true;
}

/* The hash picks the writes that evict, so that processes need not share a count. */
void cache_write(const char *source, compile_target target, cubin code)
{
    path folder;
    if (path_of_cache(&folder) != GSUM_OK ||
        cache_write_to(folder.text, source, target, code) != GSUM_OK)
        error_log("the kernel was not cached: %s", gsum_last_error());
    else if (hash_of(source) % WRITES_PER_EVICTION == 0)
        evict_oldest(folder.text, is_kernel_name, LARGEST_CACHE);
}
