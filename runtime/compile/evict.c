#include "runtime/compile/evict.h"

#include "base/array.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct file {
    char name[64];
    time_t used;
    int64_t bytes;
} file;

typedef struct listing {
    file *files;
    size_t count, capacity;
    int64_t bytes;
} listing;

static bool add_file(listing *l, const char *name, const struct stat *facts)
{
    file *files = array_with_room(l->files, l->count, &l->capacity, sizeof *files);
    if (!files)
        return false;
    l->files = files;
    file *f = &l->files[l->count++];
    memcpy(f->name, name, strlen(name) + 1);
    f->used = facts->st_atime > facts->st_mtime ? facts->st_atime : facts->st_mtime;
    f->bytes = facts->st_size;
    l->bytes += f->bytes;
    return true;
}

static bool list_files(DIR *folder, bool (*is_ours)(const char *name), listing *out)
{
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        struct stat facts;
        if (strlen(name) < sizeof out->files->name && is_ours(name) &&
            fstatat(dirfd(folder), name, &facts, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(facts.st_mode) && !add_file(out, name, &facts))
            return false;
    }
    return out->count > 0;
}

static int compare_use(const void *left, const void *right)
{
    const file *a = left;
    const file *b = right;
    return (a->used > b->used) - (a->used < b->used);
}

void evict_oldest(const char *folder, bool (*is_ours)(const char *name), int64_t most_bytes)
{
    DIR *opened = opendir(folder);
    if (!opened)
        return;
    listing l = {0};
    if (list_files(opened, is_ours, &l) && l.bytes > most_bytes) {
        qsort(l.files, l.count, sizeof *l.files, compare_use);
        for (size_t i = 0; i < l.count && l.bytes > most_bytes / 4 * 3; i++) {
            unlinkat(dirfd(opened), l.files[i].name, 0);
            l.bytes -= l.files[i].bytes;
        }
    }
    free(l.files);
    closedir(opened);
}
