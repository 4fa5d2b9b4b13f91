/* Turns CUDA source into host C++, keeping its line numbers. */
#include "tests/emulator/nvrtc/host_compiler.h"
#include "tests/emulator/pasted.h"
#include "tests/emulator/settings.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Overwrites the comments with spaces. */
static void blank_comments(char *text)
{
    while ((text = strchr(text, '/'))) {
        const char *end = text[1] == '/'   ? strchrnul(text, '\n')
                          : text[1] == '*' ? strstr(text + 2, "*/")
                                           : NULL;
        size_t length = end ? (size_t)(end - text) + (*end == '*' ? 2 : 0) : 0;
        memset(text, ' ', length);
        text++;
    }
}

/* The length of the text up to the parenthesis that closes one already open. */
static int balanced_length(const char *text)
{
    int length = 0;
    for (int depth = 1; text[length]; length++) {
        depth += (text[length] == '(') - (text[length] == ')');
        if (depth == 0)
            break;
    }
    return length;
}

/* The kernel's name is the first word before a parenthesis, other than its launch bounds. */
static void export_kernel(const char *next, FILE *out)
{
    const char *bounds = "";
    int bounds_length = 0;
    for (size_t length; (length = strspn(next, LETTERS)) > 0; next += strspn(next, SPACES)) {
        const char *word = next;
        next += length + strspn(next + length, SPACES);
        if (*next != '(')
            continue;
        if (!starts_with(word, "__launch_bounds__")) {
            fprintf(out, "EMU_EXPORT(%.*s, %.*s)\n", (int)length, word, bounds_length, bounds);
            return;
        }
        bounds = next + 1;
        bounds_length = balanced_length(bounds);
        next = bounds + bounds_length + (bounds[bounds_length] == ')');
    }
}

static void export_kernels(const char *source, FILE *out)
{
    static const char linkage[] = "extern \"C\"";
    char *text = must(strdup(source));
    blank_comments(text);
    for (const char *next = text; (next = strstr(next, linkage));) {
        next += strlen(linkage);
        next += strspn(next, SPACES);
        if (memmem(next, strcspn(next, "{;"), "__global__", strlen("__global__")))
            export_kernel(next, out);
    }
    free(text);
}

void translate(const char *source, const char *name, int sm, FILE *out)
{
    fprintf(out, "#define __CUDA_ARCH__ %d0\n#define __CUDACC__\n#define __CUDACC_RTC__\n", sm);
    fprintf(out, "%s#line 1 \"builtins.h\"\n%s", pasted.abi, pasted.builtins);
    fprintf(out, "#line 1 \"%s\"\n", name);
    const char *start = strstr(source, "// ---- prelude ----");
    const char *rest = start ? strstr(start, "// ---- end of prelude ----") : NULL;
    if (rest) {
        int line = 1;
        for (const char *at = source; at < rest; at++)
            line += *at == '\n';
        fprintf(out, "%.*s\n#line 1 \"prelude.h\"\n%s#line %d \"%s\"\n", (int)(start - source),
                source, pasted.prelude, line, name);
    }
    fprintf(out, "%s\n", rest ? rest : source);
    export_kernels(source, out);
}
