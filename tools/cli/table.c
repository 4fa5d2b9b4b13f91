#include "tools/cli/table.h"

#include "base/array.h"
#include "base/error.h"
#include "tools/cli/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct table_cell {
    enum { CELL_MISSING, CELL_TEXT, CELL_NUMBER, CELL_FLAG } kind;
    char *text;
    double number;
} table_cell;

static void add(table *t, table_cell cell)
{
    table_cell *cells = array_with_room(t->cells, t->count, &t->capacity, sizeof *cells);
    if (!cells) {
        free(cell.text);
        t->out_of_memory = true;
        return;
    }
    t->cells = cells;
    t->cells[t->count++] = cell;
}

void table_text(table *t, const char *text)
{
    char *copy = text ? strdup(text) : NULL;
    t->out_of_memory |= text && !copy;
    add(t, (table_cell){.kind = copy ? CELL_TEXT : CELL_MISSING, .text = copy});
}

void table_number(table *t, double number)
{
    add(t, (table_cell){.kind = isfinite(number) ? CELL_NUMBER : CELL_MISSING, .number = number});
}

void table_flag(table *t, bool flag)
{
    add(t, (table_cell){.kind = CELL_FLAG, .number = flag});
}

void table_clear(table *t)
{
    for (size_t i = 0; i < t->count; i++)
        free(t->cells[i].text);
    free(t->cells);
    *t = (table){.columns = t->columns, .ncolumns = t->ncolumns};
}

static void print_value(const table_cell *cell, table_format format, FILE *out)
{
    if (cell->kind == CELL_TEXT)
        (format == TABLE_JSON ? text_print_json : text_print_csv)(out, cell->text);
    else if (cell->kind == CELL_NUMBER)
        fprintf(out, "%.*g", cell->number == trunc(cell->number) ? 17 : 7, cell->number);
    else if (cell->kind == CELL_FLAG)
        fputs(cell->number != 0 ? "true" : "false", out);
    else if (format == TABLE_JSON)
        fputs("null", out);
}

/* Prints a row's values with commas between. For CSV, no `cells` means the heading. */
static void print_record(const table *t, const table_cell *cells, table_format format, FILE *out)
{
    const char *separator = "";
    for (size_t i = 0; i < t->ncolumns; i++) {
        if (!t->columns[i].key)
            continue;
        fputs(separator, out);
        separator = format == TABLE_JSON ? ", " : ",";
        if (format == TABLE_JSON || !cells)
            fprintf(out, cells ? "\"%s\": " : "%s", t->columns[i].key);
        if (cells)
            print_value(&cells[i], format, out);
    }
}

static void print_json(const table *t, FILE *out)
{
    fputc('[', out);
    for (size_t i = 0; i < t->count; i += t->ncolumns) {
        fputs(i ? ",\n{" : "\n{", out);
        print_record(t, &t->cells[i], TABLE_JSON, out);
        fputc('}', out);
    }
    fputs("\n]\n", out);
}

static void print_csv(const table *t, FILE *out)
{
    print_record(t, NULL, TABLE_CSV, out);
    for (size_t i = 0; i < t->count; i += t->ncolumns) {
        fputc('\n', out);
        print_record(t, &t->cells[i], TABLE_CSV, out);
    }
    fputc('\n', out);
}

typedef struct digits {
    char text[64];
} digits;

/* What a terminal shows in a column. Line 0 has the headings. */
static const char *shown(const table *t, size_t line, size_t column, digits *buffer)
{
    const table_column *c = &t->columns[column];
    if (line == 0)
        return c->heading;
    const table_cell *cell = &t->cells[(line - 1) * t->ncolumns + column];
    if (cell->kind == CELL_FLAG)
        return cell->number != 0 ? "yes" : "no";
    if (cell->kind != CELL_NUMBER)
        return cell->text ? cell->text : "-";
    snprintf(buffer->text, sizeof buffer->text, "%.*f%s", c->decimals, cell->number,
             c->unit ? c->unit : "");
    return buffer->text;
}

typedef struct column_layout {
    int width;
    bool to_the_right;
} column_layout;

static column_layout lay_out(const table *t, size_t column)
{
    column_layout layout = {0};
    digits buffer;
    for (size_t line = 0; line <= t->count / t->ncolumns; line++) {
        const char *text = shown(t, line, column, &buffer);
        int width = text_width(text);
        layout.width = width > layout.width ? width : layout.width;
        layout.to_the_right |= text == buffer.text;
    }
    return layout;
}

static void print_line(const table *t, size_t line, const column_layout *layouts, FILE *out)
{
    int spaces = 0; /* held back, so that no line ends with any */
    for (size_t column = 0; column < t->ncolumns; column++) {
        if (!t->columns[column].heading)
            continue;
        digits buffer;
        const char *text = shown(t, line, column, &buffer);
        int padding = layouts[column].width - text_width(text);
        int before = layouts[column].to_the_right ? padding : 0;
        fprintf(out, "%*s", spaces + before, "");
        text_print(out, text);
        spaces = padding - before + 2;
    }
    fputc('\n', out);
}

static gsum_status print_aligned(const table *t, FILE *out)
{
    column_layout *layouts = calloc(t->ncolumns, sizeof *layouts);
    if (!layouts)
        return FAIL_NO_MEMORY();
    for (size_t column = 0; column < t->ncolumns; column++)
        if (t->columns[column].heading)
            layouts[column] = lay_out(t, column);
    for (size_t line = 0; line <= t->count / t->ncolumns; line++)
        print_line(t, line, layouts, out);
    free(layouts);
    return GSUM_OK;
}

gsum_status table_print(const table *t, table_format format, FILE *out)
{
    if (t->out_of_memory)
        return FAIL_NO_MEMORY();
    if (format == TABLE_ALIGNED)
        return print_aligned(t, out);
    (format == TABLE_JSON ? print_json : print_csv)(t, out);
    return GSUM_OK;
}
