/* Tells tools/setup/run whether an NVRTC suits this machine's driver and GPUs: exit status 0 if so.
 * Without a GPU, any from 12.0 on does. It runs before there are CUDA headers to include. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    OLDEST_MAJOR = 12,
    NEWEST_KNOWN_MAJOR = 13,
    OLDEST_SM = 50,
    MAX_ARCHS = 256,
    SM_MAJOR = 75,
    SM_MINOR = 76
};

/* Calls a function that fills one int or an array of them. False if it is absent or fails. */
static bool query(void *library, const char *name, int *out)
{
    int (*function)(int *) = (int (*)(int *))dlsym(library, name);
    return function && function(out) == 0;
}

static int major_version(void *nvrtc)
{
    int (*version)(int *, int *) = (int (*)(int *, int *))dlsym(nvrtc, "nvrtcVersion");
    int major = 0, minor = 0;
    return version && version(&major, &minor) == 0 ? major : 0;
}

/* For a GPU that it does not list, gsum takes a near cubin or, failing that, earlier PTX. */
static bool compiles_for(void *nvrtc, int sm, bool ptx_will_do)
{
    int count = 0, archs[MAX_ARCHS];
    if (!query(nvrtc, "nvrtcGetNumSupportedArchs", &count) || count > MAX_ARCHS ||
        !query(nvrtc, "nvrtcGetSupportedArchs", archs))
        return false;
    for (int i = 0; i < count; i++)
        if (archs[i] == sm || archs[i] == sm / 10 * 10 || (ptx_will_do && archs[i] < sm))
            return true;
    return false;
}

static int count_gpus(void *driver)
{
    int (*init)(unsigned) = (int (*)(unsigned))dlsym(driver, "cuInit");
    int count = 0;
    return init && init(0) == 0 && query(driver, "cuDeviceGetCount", &count) ? count : 0;
}

/* 0 if the driver does not say. */
static int sm_of(void *driver, int ordinal)
{
    int (*get)(int *, int) = (int (*)(int *, int))dlsym(driver, "cuDeviceGet");
    int (*ask)(int *, int, int) = (int (*)(int *, int, int))dlsym(driver, "cuDeviceGetAttribute");
    int device = 0, major = 0, minor = 0;
    if (!get || !ask || get(&device, ordinal) || ask(&major, SM_MAJOR, device) ||
        ask(&minor, SM_MINOR, device))
        return 0;
    return major * 10 + minor;
}

static bool suits(void *nvrtc, void *driver)
{
    int major = major_version(nvrtc), version = 0;
    if (major < OLDEST_MAJOR)
        return false;
    /* No NVRTC helps with a driver or a GPU that is too old for gsum, which will say so itself. */
    if (!driver || !query(driver, "cuDriverGetVersion", &version) || version / 1000 < OLDEST_MAJOR)
        return true;
    bool is_newest = major == version / 1000 || major >= NEWEST_KNOWN_MAJOR;
    for (int gpu = count_gpus(driver) - 1; gpu >= 0; gpu--) {
        int sm = sm_of(driver, gpu);
        if (sm >= OLDEST_SM && !compiles_for(nvrtc, sm, is_newest))
            return false;
    }
    return major <= version / 1000;
}

int main(int argc, char **argv)
{
    void *nvrtc = argc == 2 ? dlopen(argv[1], RTLD_LAZY) : NULL;
    return nvrtc && suits(nvrtc, dlopen("libcuda.so.1", RTLD_LAZY)) ? 0 : 1;
}
