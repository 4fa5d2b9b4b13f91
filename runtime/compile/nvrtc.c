#include "runtime/compile/nvrtc.h"

#include "base/error.h"
#include "base/paths.h"

#include <dlfcn.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { OLDEST_MAJOR = COMPILE_OLDEST_VERSION / 1000, NEWEST_KNOWN_MAJOR = 13, MAX_LIBRARIES = 32 };

/* Besides the loader's path. Each is a pattern below an environment variable, below gsum's own
 * prefix (""), or below the root (NULL). */
static const struct place {
    const char *variable, *pattern;
} places[] = {
    {"", "/{lib,lib/gsum,../nvidia/*/lib}"},
    {"CUDA_HOME", "/{lib64,lib}"},
    {"CUDA_PATH", "/{lib64,lib}"},
    {"CONDA_PREFIX", "/{lib,lib/python3*/site-packages/nvidia/*/lib}"},
    {"VIRTUAL_ENV", "/lib/python3*/site-packages/nvidia/*/lib"},
    {"HOME", "/.local/lib/python3*/site-packages/nvidia/*/lib"},
    {NULL, "/{usr/local,opt}/cuda*/{lib64,lib}"},
    {NULL, "/usr/local/lib/python3*/{site,dist}-packages/nvidia/*/lib"},
};

static struct {
    pthread_mutex_t lock;
    int count;
    void *handles[MAX_LIBRARIES];
    nvrtc libraries[MAX_LIBRARIES];
} loaded = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool bind_calls(void *handle, nvrtc *library)
{
#define ENTRY(name)                                                                                \
    {                                                                                              \
        "nvrtc" #name, (void **)&library->call.name                                                \
    }
    const struct {
        const char *name;
        void **address;
    } entries[] = {ENTRY(Version),
                   ENTRY(GetNumSupportedArchs),
                   ENTRY(GetSupportedArchs),
                   ENTRY(CreateProgram),
                   ENTRY(CompileProgram),
                   ENTRY(GetProgramLogSize),
                   ENTRY(GetProgramLog),
                   ENTRY(GetCUBINSize),
                   ENTRY(GetCUBIN),
                   ENTRY(GetPTXSize),
                   ENTRY(GetPTX),
                   ENTRY(DestroyProgram),
                   ENTRY(GetErrorString)};
#undef ENTRY
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
        *entries[i].address = dlsym(handle, entries[i].name);
        if (!*entries[i].address)
            return false;
    }
    int major = 0;
    int minor = 0;
    bool answered = library->call.Version(&major, &minor) == 0 &&
                    library->call.GetNumSupportedArchs(&library->narchs) == 0 &&
                    library->narchs <= NVRTC_MAX_ARCHS &&
                    library->call.GetSupportedArchs(library->archs) == 0;
    library->version = major * 1000 + minor * 10;
    return answered;
}

/* NVRTC opens its builtins by name, which fails outside the loader's path unless they are loaded.
 */
static void load_builtins(const nvrtc *library, const char *own_file)
{
    path file;
    const char *slash = strrchr(own_file, '/');
    if (slash && path_format(&file, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(slash - own_file),
                             own_file, library->version / 1000, library->version % 1000 / 10))
        dlopen(file.text, RTLD_LAZY | RTLD_LOCAL);
}

/* NVRTC does not tell its patch level, so its file's size stands for that. */
static void examine_file(nvrtc *library)
{
    Dl_info info;
    struct stat facts = {0};
    if (dladdr((void *)library->call.Version, &info) && stat(info.dli_fname, &facts) == 0)
        load_builtins(library, info.dli_fname);
    library->identity = (uint64_t)library->version << 40 | (uint64_t)facts.st_size;
}

static void load(const char *file)
{
    void *handle = loaded.count < MAX_LIBRARIES ? dlopen(file, RTLD_LAZY | RTLD_LOCAL) : NULL;
    if (!handle)
        return;
    bool known = false;
    for (int i = 0; i < loaded.count; i++)
        known |= loaded.handles[i] == handle;
    if (known || !bind_calls(handle, &loaded.libraries[loaded.count])) {
        dlclose(handle);
        return;
    }
    examine_file(&loaded.libraries[loaded.count]);
    loaded.handles[loaded.count++] = handle;
}

static void load_from(struct place place, const char *name)
{
    path prefix;
    path pattern;
    const char *base = "";
    if (place.variable && *place.variable)
        base = secure_getenv(place.variable);
    else if (place.variable)
        base = path_of_prefix(&prefix) == GSUM_OK ? prefix.text : NULL;
    glob_t found;
    if (!base || !path_format(&pattern, "%s%s/%s", base, place.pattern, name) ||
        glob(pattern.text, GLOB_BRACE, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        load(found.gl_pathv[i]);
    globfree(&found);
}

static void load_all(int major)
{
    char name[32];
    snprintf(name, sizeof name, "libnvrtc.so.%d", major);
    load(name);
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        load_from(places[i], name);
}

nvrtc_output nvrtc_output_for(const nvrtc *library, int sm, int *arch)
{
    nvrtc_output best = NVRTC_NOTHING;
    *arch = 0;
    for (const int *listed = library->archs; listed < library->archs + library->narchs; listed++) {
        /* A cubin for X.0 runs on any X.y. One for another minor version may be only for Tegra. */
        nvrtc_output output = *listed == sm             ? NVRTC_OWN_CUBIN
                              : *listed == sm / 10 * 10 ? NVRTC_NEAR_CUBIN
                              : *listed < sm            ? NVRTC_PTX
                                                        : NVRTC_NOTHING;
        if (output > best || (output == best && *listed > *arch)) {
            best = output;
            *arch = *listed;
        }
    }
    return best;
}

static nvrtc_output output_for(const nvrtc *library, compile_target target)
{
    int major = library->version / 1000, arch = 0;
    if (major < OLDEST_MAJOR || (target.driver_version && major > target.driver_version / 1000))
        return NVRTC_NOTHING;
    nvrtc_output output = nvrtc_output_for(library, target.sm, &arch);
    /* A driver runs the cubins of its whole major version, but no PTX that is newer than itself.
     * So PTX is never made for an unknown driver. */
    return output == NVRTC_PTX && library->version > target.driver_version ? NVRTC_NOTHING : output;
}

/* The newest of those whose output is best. */
static const nvrtc *newest_loaded(compile_target target)
{
    const nvrtc *best = NULL;
    nvrtc_output best_output = NVRTC_NOTHING;
    for (const nvrtc *each = loaded.libraries; each < loaded.libraries + loaded.count; each++) {
        nvrtc_output output = output_for(each, target);
        if (output > best_output ||
            (best && output == best_output && each->version > best->version)) {
            best = each;
            best_output = output;
        }
    }
    return best;
}

static const char *advice(compile_target target)
{
    bool driver_is_12 = target.driver_version / 1000 == OLDEST_MAJOR;
    if (target.sm < 50)
        return "gsum needs sm_50 or later";
    if (target.sm > 90 && driver_is_12)
        return "install NVRTC 12.9 (pip install nvidia-cuda-nvrtc-cu12)";
    if (target.sm < 75 || driver_is_12)
        return "install NVRTC 12 (pip install nvidia-cuda-nvrtc-cu12)";
    return "install the newest NVRTC 13 (pip install nvidia-cuda-nvrtc)";
}

static gsum_status fail_to_find(compile_target target, const char *only)
{
    char found[256] = "";
    for (int i = 0; i < loaded.count; i++) {
        int version = loaded.libraries[i].version;
        size_t used = strlen(found);
        snprintf(found + used, sizeof found - used, " %d.%d", version / 1000, version % 1000 / 10);
    }
    return FAIL(GSUM_ERROR_NO_COMPILER, "no NVRTC suits sm_%d%s (found%s%s%s): %s", target.sm,
                target.driver_version ? " and this driver" : "", *found ? found : " none",
                only ? " at GSUM_NVRTC=" : "", only ? only : "", advice(target));
}

static gsum_status find_locked(compile_target target, const nvrtc **out)
{
    static int lowest_searched = 1000; /* majors from here up have been loaded */
    const char *only = secure_getenv("GSUM_NVRTC");
    if (only && *only) {
        load(only);
        *out = newest_loaded(target);
        return *out ? GSUM_OK : fail_to_find(target, only);
    }
    int major = target.driver_version ? target.driver_version / 1000 : NEWEST_KNOWN_MAJOR;
    for (; major >= OLDEST_MAJOR; major--) {
        if (major < lowest_searched) {
            load_all(major);
            lowest_searched = major;
        }
        *out = newest_loaded(target);
        if (*out)
            return GSUM_OK;
    }
    lowest_searched = 1000; /* one may be installed before the next call */
    return fail_to_find(target, NULL);
}

gsum_status nvrtc_find(compile_target target, const nvrtc **out)
{
    pthread_mutex_lock(&loaded.lock);
    gsum_status status = find_locked(target, out);
    pthread_mutex_unlock(&loaded.lock);
    return status;
}
