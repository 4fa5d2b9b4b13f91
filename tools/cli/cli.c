#include "tools/cli/cli.h"

#include "base/error.h"
#include "runtime/problem/spelling.h"
#include "tools/cli/text.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void __attribute__((format(printf, 1, 0))) warn(const char *format, va_list arguments)
{
    char message[4096];
    vsnprintf(message, sizeof message, format, arguments);
    fprintf(stderr, "%s: ", program_invocation_short_name);
    for (char *rest = message; rest;) {
        text_print(stderr, strsep(&rest, "\n"));
        fputc('\n', stderr);
    }
}

void cli_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    warn(format, arguments);
    va_end(arguments);
}

int cli_usage(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    warn(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try '%s --help'.\n", program_invocation_short_name);
    return CLI_USAGE;
}

int cli_bad_option(int code, char *const *argv)
{
    const char *word = argv[optind - 1];
    if (code == ':')
        return cli_usage("%s needs a value", word);
    if (optopt && strncmp(word, "--", 2) != 0)
        return cli_usage("unknown option -%c", optopt);
    return cli_usage("unknown option %s", word);
}

int cli_version(void)
{
    printf("%s %s\n", program_invocation_short_name, GSUM_VERSION);
    return cli_exit(GSUM_OK);
}

int cli_exit(gsum_status status)
{
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == GSUM_OK)
        status = FAIL(GSUM_ERROR_FILE, "cannot write the output: %m");
    if (status == GSUM_OK)
        return CLI_SUCCESS;
    cli_warn("%s", gsum_last_error());
    return CLI_FAILURE;
}

gsum_status cli_check_replaceable(const char *file, const char *const *openings, const char *what)
{
    struct stat facts;
    if (stat(file, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size == 0)
        return GSUM_OK;
    char start[128];
    FILE *in = fopen(file, "rbe");
    if (!in)
        return FAIL(GSUM_ERROR_FILE, "%s: %m", file);
    start[fread(start, 1, sizeof start - 1, in)] = '\0';
    fclose(in);
    for (; *openings; openings++)
        if (strncmp(start, *openings, strlen(*openings)) == 0)
            return GSUM_OK;
    return FAIL(GSUM_ERROR_FILE, "%s is not %s, so it was left alone", file, what);
}

gsum_status cli_parse_number(const char *option, const char *text, int *number)
{
    char *end = NULL;
    long long value = strtoll(text, &end, 10);
    if (end == text || end[strspn(end, " \t")] || value < 0 || value > INT_MAX)
        return FAIL(GSUM_ERROR_INVALID, "%s needs a whole number, not '%s'", option, text);
    *number = (int)value;
    return GSUM_OK;
}

gsum_status cli_parse_count(const char *text, int64_t *count)
{
    char word[64];
    TRY(spelling_tidy(text, word, sizeof word));
    TRY(spelling_integer(word, count));
    return *count >= 0 ? GSUM_OK : INVALID("'%s' is negative", word);
}

gsum_status cli_parse_sm(const char *text, int *sm)
{
    char word[32];
    TRY(spelling_tidy(text, word, sizeof word));
    char *digits = word + (strncmp(word, "sm", 2) == 0 ? 2 + (word[2] == '_') : 0);
    size_t length = strlen(digits);
    if (length > 0 && strchr("af", digits[length - 1])) /* nvcc's sm_90a is for the same GPUs */
        digits[--length] = '\0';
    if (length >= 3 && digits[length - 2] == '.')
        memmove(digits + length - 2, digits + length - 1, 2);
    int64_t value = 0;
    if (digits[strspn(digits, "0123456789")] || spelling_integer(digits, &value) != GSUM_OK ||
        value < 10 || value > 999)
        return INVALID("'%.32s' is not an SM version: write 90, 9.0 or sm_90", text);
    *sm = (int)value;
    return GSUM_OK;
}

gsum_status cli_add_settings(char *settings, size_t capacity, const char *more)
{
    size_t used = strlen(settings);
    if ((size_t)snprintf(settings + used, capacity - used, ",%s", more) >= capacity - used)
        return FAIL(GSUM_ERROR_INVALID, "--set is too long");
    return GSUM_OK;
}

char *cli_tidy_spaces(char *text)
{
    char *out = text;
    for (const char *at = text; *at; at++) {
        if (!isspace((unsigned char)*at))
            *out++ = *at;
        else if (out > text && at[1] && !isspace((unsigned char)at[1]))
            *out++ = ' ';
    }
    *out = '\0';
    return text;
}

void cli_warn_if_no_database(const char *label, const char *file)
{
    if (file && access(file, F_OK) != 0)
        cli_warn("%s%s: %m; taking it for an empty database", label, file);
}
