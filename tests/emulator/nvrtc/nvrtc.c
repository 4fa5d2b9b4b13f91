/* The stand-in for NVRTC, whose cubins hold host code. */
#include "base/hash.h"
#include "tests/emulator/control.h"
#include "tests/emulator/image.h"
#include "tests/emulator/nvrtc/host_compiler.h"
#include "tests/emulator/pasted.h"
#include "tests/emulator/settings.h"

#include <stddef.h>
#include <stdlib.h>

#pragma GCC visibility push(default)
#include <nvrtc.h>
#pragma GCC visibility pop

enum { MAX_ARCHITECTURES = 64 };

struct _nvrtcProgram { /* NOLINT(bugprone-reserved-identifier): the toolkit's name */
    char *source, *name;
    char *log, *image;
    size_t log_length, image_size;
    bool is_ptx; /* so it has no cubin */
};

#define REQUIRE(condition, error)                                                                  \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return NVRTC_ERROR_##error;                                                            \
    } while (0)

#define ENTER()                                                                                    \
    do {                                                                                           \
        int injected = gsum_emu_note_call(__func__, NVRTC_ERROR_OUT_OF_MEMORY);                    \
        if (injected)                                                                              \
            return (nvrtcResult)injected;                                                          \
    } while (0)

static int version(void)
{
    return (int)setting("GSUM_EMU_NVRTC_VERSION", 13000);
}

/* Gives their number. By default they are those of CUDA 13.0 or 12.0. */
static int list_architectures(int list[MAX_ARCHITECTURES])
{
    const char *usual = version() >= 13000 ? "75,80,86,87,88,89,90,100,103,110,120,121"
                                           : "50,52,53,60,61,62,70,72,75,80,86,87,89,90";
    const char *next = setting_text("GSUM_EMU_NVRTC_ARCHS", usual);
    int count = 0;
    while (*next) {
        char *end = NULL;
        long sm = strtol(next, &end, 10);
        if (sm <= 0 || count == MAX_ARCHITECTURES)
            die("GSUM_EMU_NVRTC_ARCHS is not a list such as 80,90");
        list[count++] = (int)sm;
        next = end + (*end == ',');
    }
    return count;
}

static bool supports(int sm)
{
    int list[MAX_ARCHITECTURES];
    for (int i = list_architectures(list); i-- > 0;)
        if (list[i] == sm)
            return true;
    return false;
}

/* The options that change nothing here, with the version that brought each. */
static const struct {
    const char *start;
    int since;
} other_options[] = {{"--std=", 0},          {"-std=", 0},
                     {"--ptxas-options", 0}, {"-Xptxas", 0},
                     {"--fmad=", 0},         {"--ftz=", 0},
                     {"--prec-", 0},         {"--generate-line-info", 0},
                     {"-lineinfo", 0},       {"--device-as-default-execution-space", 0},
                     {"-default-device", 0}, {"--disable-warnings", 0},
                     {"--diag-", 0},         {"--minimal", 12040},
                     {"--no-cache", 12090}};

static const char *after(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

static bool read_option(const char *option, int *sm, bool *is_ptx)
{
    const char *number = after(option, "--gpu-architecture=compute_");
    *is_ptx |= number != NULL;
    number = number ? number : after(option, "--gpu-architecture=sm_");
    number = number ? number : after(option, "-arch=sm_");
    if (number) {
        *sm = (int)strtol(number, NULL, 10);
        return supports(*sm);
    }
    for (size_t i = 0; i < sizeof other_options / sizeof *other_options; i++)
        if (after(option, other_options[i].start))
            return version() >= other_options[i].since;
    return false;
}

static void seal_image(nvrtcProgram program, int sm)
{
    size_t body_size = program->image_size - sizeof(image_header);
    image_header header = {
        IMAGE_MAGIC, (uint64_t)sm, program->is_ptx, strlen(program->source) + 1, 0, 0, 0};
    header.object_size = body_size - header.source_size;
    header.sizes_checksum = hash_bytes(0, &header, offsetof(image_header, sizes_checksum));
    header.body_checksum = hash_bytes(pasted_hash(), program->image + sizeof header, body_size);
    memcpy(program->image, &header, sizeof header);
}

static bool build_image(nvrtcProgram program, int sm, FILE *log)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = must(open_memstream(&text, &length));
    translate(program->source, program->name, sm, out);
    fclose(out);

    out = must(open_memstream(&program->image, &program->image_size));
    fwrite(&(image_header){0}, sizeof(image_header), 1, out);
    fwrite(program->source, strlen(program->source) + 1, 1, out);
    bool built = host_compile(text, out, log);
    fclose(out);
    free(text);
    if (built)
        seal_image(program, sm);
    else
        program->image_size = 0;
    return built;
}

static nvrtcResult compile(nvrtcProgram program, int count, const char *const *options, FILE *log)
{
    int sm = 0;
    for (int i = 0; i < count; i++) {
        if (!read_option(options[i], &sm, &program->is_ptx)) {
            fprintf(log, "nvrtc: error: invalid option %s\n", options[i]);
            return NVRTC_ERROR_INVALID_OPTION;
        }
    }
    if (sm == 0) {
        fputs("nvrtc: error: a cubin needs --gpu-architecture=sm_NN\n", log);
        return NVRTC_ERROR_INVALID_OPTION;
    }
    if (rules_judge(program->source, "").reject) {
        fprintf(log, "%s: error: rejected by GSUM_EMU_RULES\n", program->name);
        return NVRTC_ERROR_COMPILATION;
    }
    return build_image(program, sm, log) ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcVersion(int *major, int *minor)
{
    ENTER();
    REQUIRE(major && minor, INVALID_INPUT);
    *major = version() / 1000;
    *minor = version() % 1000 / 10;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int *count)
{
    ENTER();
    REQUIRE(count, INVALID_INPUT);
    int list[MAX_ARCHITECTURES];
    *count = list_architectures(list);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *list)
{
    ENTER();
    REQUIRE(list, INVALID_INPUT);
    int all[MAX_ARCHITECTURES];
    memcpy(list, all, (size_t)list_architectures(all) * sizeof *all);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *name,
                               int header_count, const char *const *headers,
                               const char *const *header_names)
{
    ENTER();
    (void)headers;
    (void)header_names;
    REQUIRE(program, INVALID_PROGRAM);
    REQUIRE(source && header_count == 0, INVALID_INPUT);
    *program = must(calloc(1, sizeof **program));
    (*program)->source = must(strdup(source));
    (*program)->name = must(strdup(name && *name ? name : "default_program"));
    return NVRTC_SUCCESS;
}

static void forget_results(nvrtcProgram program)
{
    free(program->log);
    free(program->image);
    *program = (struct _nvrtcProgram){.source = program->source, .name = program->name};
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program)
{
    ENTER();
    REQUIRE(program && *program, INVALID_PROGRAM);
    forget_results(*program);
    free((*program)->source);
    free((*program)->name);
    free(*program);
    *program = NULL;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options)
{
    ENTER();
    REQUIRE(program, INVALID_PROGRAM);
    REQUIRE(count == 0 || (count > 0 && options), INVALID_INPUT);
    forget_results(program);
    FILE *log = must(open_memstream(&program->log, &program->log_length));
    nvrtcResult result = compile(program, count, options, log);
    fclose(log);
    return result;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size)
{
    ENTER();
    REQUIRE(program, INVALID_PROGRAM);
    REQUIRE(size, INVALID_INPUT);
    *size = program->log_length + 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log)
{
    ENTER();
    REQUIRE(program, INVALID_PROGRAM);
    REQUIRE(log, INVALID_INPUT);
    memcpy(log, program->log ? program->log : "", program->log_length + 1);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t *size)
{
    ENTER();
    REQUIRE(program, INVALID_PROGRAM);
    REQUIRE(size, INVALID_INPUT);
    *size = program->image_size;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *size)
{
    ENTER();
    REQUIRE(program, INVALID_PROGRAM);
    REQUIRE(size, INVALID_INPUT);
    *size = program->is_ptx ? 0 : program->image_size;
    return NVRTC_SUCCESS;
}

static nvrtcResult get_image(nvrtcProgram program, char *out, bool as_ptx)
{
    REQUIRE(program, INVALID_PROGRAM);
    REQUIRE(out, INVALID_INPUT);
    if (program->image_size && (as_ptx || !program->is_ptx))
        memcpy(out, program->image, program->image_size);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetPTX(nvrtcProgram program, char *ptx)
{
    ENTER();
    return get_image(program, ptx, true);
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *cubin)
{
    ENTER();
    return get_image(program, cubin, false);
}

const char *nvrtcGetErrorString(nvrtcResult result)
{
#define NAME(code) [code] = #code
    static const char *const names[] = {
        NAME(NVRTC_SUCCESS),
        NAME(NVRTC_ERROR_OUT_OF_MEMORY),
        NAME(NVRTC_ERROR_PROGRAM_CREATION_FAILURE),
        NAME(NVRTC_ERROR_INVALID_INPUT),
        NAME(NVRTC_ERROR_INVALID_PROGRAM),
        NAME(NVRTC_ERROR_INVALID_OPTION),
        NAME(NVRTC_ERROR_COMPILATION),
        NAME(NVRTC_ERROR_BUILTIN_OPERATION_FAILURE),
    };
    return result < sizeof names / sizeof *names ? names[result] : "NVRTC_ERROR unknown";
}
