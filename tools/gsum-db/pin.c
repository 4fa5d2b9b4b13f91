/* gsum-db pin and unpin. */
#include "base/error.h"
#include "runtime/problem/text.h"
#include "runtime/select/select.h"
#include "runtime/select/tunings.h"
#include "tools/gsum-db/models.h"

static const table_column columns[] = {
    {.key = "action", .heading = "action"}, {.key = "sm"},
    {.key = "gpu", .heading = "gpu"},       {.key = "class", .heading = "class"},
    {.key = "config", .heading = "config"},
};

typedef struct target {
    gpu_model gpu;
    class_name key; /* the class, under the name that an earlier pin gave it */
    path buffer;
    const char *file;
} target;

static class_name key_of(const form *problem, const gpu_model *gpu, const entries *all)
{
    class_name key = class_of(problem);
    for (size_t i = 0; i < all->count; i++) {
        const entry *e = &all->items[i];
        if (e->pinned && e->source == DB_USER && gpu_same_model(&e->gpu, gpu) &&
            strcmp(e->class_name.text, key.text) == 0) {
            snprintf(key.text, sizeof key.text, "%s", e->stored_class);
            break;
        }
    }
    return key;
}

static gsum_status find_target(const request *r, target *out)
{
    TRY(db_source_file(DB_USER, r->db, &out->buffer, &out->file));
    entries e = {0};
    models m = {0};
    gsum_status status = entries_load(&e, r);
    if (status == GSUM_OK)
        status = models_find(r, &e, &m);
    if (status == GSUM_OK)
        status = models_require_one(&m);
    out->gpu = m.items[0];
    out->key = key_of(&r->problem, &out->gpu, &e);
    e.unreadable = 0; /* only the user's database matters, and writing it will tell */
    return entries_finish(&e, status);
}

static gsum_status confirm(const request *r, const char *action, const target *t, const char *text)
{
    table done = {.columns = columns, .ncolumns = COUNT_OF(columns)};
    table_text(&done, action);
    table_number(&done, t->gpu.sm);
    table_text(&done, t->gpu.name);
    table_text(&done, class_of(&r->problem).text);
    table_text(&done, text);
    gsum_status status = table_print(&done, r->format, stdout);
    table_clear(&done);
    return status;
}

gsum_status command_pin(const request *r)
{
    target t;
    selection s;
    TRY(find_target(r, &t));
    if (r->settings) {
        TRY(generate_config(&r->problem, &t.gpu, r->settings, &s.config));
    } else {
        TRY(tunings_use_database(r->db));
        TRY(select_config(&r->problem, &t.gpu, &s));
    }
    gsum_problem canonical = form_to_problem(&r->problem);
    TRY(db_pin(t.file, &(db_choice){.gpu = t.gpu,
                                    .class_name = t.key.text,
                                    .problem = problem_print(&canonical).text,
                                    .config = s.config.text}));
    return confirm(r, "pinned", &t, s.config.text);
}

gsum_status command_unpin(const request *r)
{
    target t;
    TRY(find_target(r, &t));
    TRY(db_unpin(t.file, &t.gpu, t.key.text));
    return confirm(r, "unpinned", &t, NULL);
}
