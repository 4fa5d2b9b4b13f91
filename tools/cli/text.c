#include "tools/cli/text.h"

#include <stdbool.h>
#include <string.h>

#define REPLACEMENT "\xef\xbf\xbd"

typedef struct character {
    const char *bytes;
    int length;
    unsigned code;
} character;

/* Takes one character from the front of `*text`, which is not empty. */
static character take(const char **text)
{
    static const unsigned least_code[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)*text;
    int length = 1 + (bytes[0] >= 0xc0) + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    unsigned code = length == 1 ? bytes[0] : bytes[0] & (0xffU >> length);
    int seen = 1;
    for (; seen < length && (bytes[seen] & 0xc0) == 0x80; seen++)
        code = code << 6 | (bytes[seen] & 0x3fU);
    *text += seen;
    bool surrogate = code >= 0xd800 && code < 0xe000;
    if (seen < length || (bytes[0] & 0xc0) == 0x80 || code < least_code[length] || surrogate ||
        code > 0x10ffff)
        return (character){REPLACEMENT, 3, 0xfffd};
    return (character){(const char *)bytes, length, code};
}

static bool is_control(unsigned code)
{
    bool reorders_text = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders_text;
}

static void put(FILE *out, character c)
{
    if (is_control(c.code))
        fputs(REPLACEMENT, out);
    else
        fwrite(c.bytes, 1, (size_t)c.length, out);
}

void text_print(FILE *out, const char *text)
{
    while (*text)
        put(out, take(&text));
}

int text_width(const char *text)
{
    int width = 0;
    for (; *text; width++)
        take(&text);
    return width;
}

void text_print_json(FILE *out, const char *text)
{
    fputc('"', out);
    while (*text) {
        character c = take(&text);
        if (c.code == '"' || c.code == '\\')
            fputc('\\', out);
        if (is_control(c.code))
            fprintf(out, "\\u%04x", c.code);
        else
            put(out, c);
    }
    fputc('"', out);
}

void text_print_csv(FILE *out, const char *text)
{
    char first = text[strspn(text, " ")];
    fputs(first && strchr("=+-@", first) ? "\"'" : "\"", out);
    while (*text) {
        character c = take(&text);
        if (c.code == '"')
            fputc('"', out);
        put(out, c);
    }
    fputc('"', out);
}

void text_print_html(FILE *out, const char *text)
{
    while (*text) {
        character c = take(&text);
        if (c.length == 1 && strchr("<>&\"'", *c.bytes))
            fprintf(out, "&#%u;", c.code);
        else
            put(out, c);
    }
}
