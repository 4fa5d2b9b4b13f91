#include "runtime/select/tunings.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/paths.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tunings *loaded;
static path user_database; /* empty for the usual one */
static db_source first_source = DB_USER;

static gsum_status add_row(const db_choice *choice, void *context)
{
    tunings *s = context;
    tuning_row r = {.source = s->reading, .pinned = choice->pinned, .gpu = choice->gpu};
    gsum_problem problem;
    size_t length = strlen(choice->config);
    if (strchr(choice->problem, '"'))
        return GSUM_OK; /* code, which would be kept for good */
    gsum_status parsed = gsum_problem_parse(&problem, choice->problem);
    if (parsed == GSUM_ERROR_NO_MEMORY)
        return parsed;
    if (length >= sizeof r.config.text || parsed != GSUM_OK ||
        form_from_problem(&r.form, &problem) != GSUM_OK)
        return GSUM_OK; /* perhaps from a later version */
    memcpy(r.config.text, choice->config, length + 1);
    snprintf(r.class.text, sizeof r.class.text, "%s", choice->class_name);
    r.form.operation.digest = class_code_digest(&r.class);
    tuning_row *rows = array_with_room(s->rows, s->count, &s->capacity, sizeof *rows);
    if (!rows)
        return FAIL_NO_MEMORY();
    s->rows = rows;
    s->rows[s->count++] = r;
    return GSUM_OK;
}

/* False if memory ran out, which is no reason to do without a database from now on. */
static bool read_source(tunings *s, db_source source)
{
    path buffer;
    const char *file = NULL, *user_file = *user_database.text ? user_database.text : NULL;
    if (db_source_file(source, user_file, &buffer, &file) != GSUM_OK)
        return true;
    if (source == DB_SITE && path_setting("GSUM_SITE_DB") && access(file, F_OK) != 0)
        error_log("GSUM_SITE_DB: %s: %m; taking it for an empty database", file);
    s->reading = source;
    gsum_status status = db_visit_choices(file, s->sm, add_row, s);
    if (status != GSUM_OK) {
        size_t used = strlen(s->trouble);
        snprintf(s->trouble + used, sizeof s->trouble - used, "; passed over the %s database: %s",
                 db_source_name(source), gsum_last_error());
    }
    return status != GSUM_ERROR_NO_MEMORY;
}

void tunings_release(const tunings *t)
{
    tunings *s = (tunings *)t;
    if (--s->references == 0) {
        free(s->rows);
        free(s);
    }
}

static void unload(tunings **link)
{
    tunings *s = *link;
    *link = s->next;
    tunings_release(s);
}

/* A lock passes, so a database that was passed over is tried again, but seldom. */
static tunings *tunings_for(int sm)
{
    tunings **link = &loaded;
    while (*link && (*link)->sm != sm)
        link = &(*link)->next;
    tunings *s = *link;
    if (s && s->retry_at && clock_seconds() > s->retry_at) {
        unload(link);
        s = NULL;
    }
    if (!s && (s = malloc(sizeof *s))) {
        *s = (tunings){.next = loaded, .sm = sm, .references = 1};
        for (db_source source = first_source; source < DB_SOURCES; source++) {
            if (!read_source(s, source)) {
                tunings_release(s);
                return NULL;
            }
        }
        s->retry_at = *s->trouble ? clock_seconds() + TUNINGS_RETRY_SECONDS : 0;
        loaded = s;
    }
    if (s)
        s->references++;
    return s;
}

gsum_status tunings_get(int sm, const tunings **out)
{
    pthread_mutex_lock(&lock);
    *out = tunings_for(sm);
    pthread_mutex_unlock(&lock);
    return *out ? GSUM_OK : FAIL_NO_MEMORY();
}

void tunings_forget(void)
{
    pthread_mutex_lock(&lock);
    while (loaded)
        unload(&loaded);
    pthread_mutex_unlock(&lock);
}

gsum_status tunings_use_database(const char *file)
{
    path chosen;
    if (!path_format(&chosen, "%s", file ? file : ""))
        return FAIL(GSUM_ERROR_FILE, "the database's path is too long");
    pthread_mutex_lock(&lock);
    user_database = chosen;
    pthread_mutex_unlock(&lock);
    tunings_forget();
    return GSUM_OK;
}

void tunings_begin_at(db_source source)
{
    pthread_mutex_lock(&lock);
    first_source = source;
    pthread_mutex_unlock(&lock);
    tunings_forget();
}
