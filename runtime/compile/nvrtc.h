/* Finds and loads the newest installed NVRTC that suits a target. */
#pragma once

#include "runtime/compile/compile.h"

/* Declared here so that building gsum needs no NVRTC header. Every call gives 0 for success. */
typedef struct nvrtc_calls {
    int (*Version)(int *major, int *minor);
    int (*GetNumSupportedArchs)(int *count);
    int (*GetSupportedArchs)(int *archs);
    int (*CreateProgram)(void **program, const char *source, const char *name, int nheaders,
                         const char *const *headers, const char *const *header_names);
    int (*CompileProgram)(void *program, int noptions, const char *const *options);
    int (*GetProgramLogSize)(void *program, size_t *size);
    int (*GetProgramLog)(void *program, char *log);
    int (*GetCUBINSize)(void *program, size_t *size);
    int (*GetCUBIN)(void *program, char *cubin);
    int (*GetPTXSize)(void *program, size_t *size);
    int (*GetPTX)(void *program, char *ptx);
    int (*DestroyProgram)(void **program);
    const char *(*GetErrorString)(int result);
} nvrtc_calls;

enum { NVRTC_MAX_ARCHS = 64 };

typedef struct nvrtc {
    nvrtc_calls call;
    int version;       /* 13000 for 13.0 */
    uint64_t identity; /* also tells apart the builds of one version */
    int narchs, archs[NVRTC_MAX_ARCHS];
} nvrtc;

/* What an NVRTC can make for a GPU, from the worst to the best. */
typedef enum nvrtc_output {
    NVRTC_NOTHING,
    NVRTC_PTX,        /* of an earlier SM version, which the driver compiles */
    NVRTC_NEAR_CUBIN, /* of the first SM version with the same major number */
    NVRTC_OWN_CUBIN
} nvrtc_output;

/* Also gives the SM version to compile for. */
nvrtc_output nvrtc_output_for(const nvrtc *library, int sm, int *arch);

/* The library stays loaded for the life of the process. */
gsum_status nvrtc_find(compile_target target, const nvrtc **out);
