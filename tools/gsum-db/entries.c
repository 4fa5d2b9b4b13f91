#include "tools/gsum-db/entries.h"

#include "base/array.h"
#include "base/error.h"
#include "runtime/select/features.h"
#include "tools/cli/cli.h"
#include "tools/cli/text.h"
#include "tools/cli/title.h"
#include "tuner/search/digest.h"

#include <math.h>
#include <stdlib.h>

/* ---- Order. */

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int first_difference(const int *orders, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (orders[i])
            return orders[i];
    return 0;
}

int model_order(const gpu_model *a, const gpu_model *b)
{
    const int orders[] = {COMPARE(a->sm, b->sm), strcmp(a->name, b->name),
                          COMPARE(a->multiprocessors, b->multiprocessors),
                          COMPARE(a->bus_bits, b->bus_bits)};
    return first_difference(orders, COUNT_OF(orders));
}

int entry_order(const entry *a, const entry *b)
{
    int order = model_order(&a->gpu, &b->gpu);
    return order ? order : strverscmp(a->class_name.text, b->class_name.text);
}

static int selector_order(const void *left, const void *right)
{
    const selector_entry *a = left, *b = right;
    const int orders[] = {model_order(&a->gpu, &b->gpu), strcmp(a->region, b->region),
                          COMPARE(a->source, b->source)};
    return first_difference(orders, COUNT_OF(orders));
}

static int listing_order(const void *left, const void *right)
{
    const entry *a = left;
    const entry *b = right;
    const int orders[] = {entry_order(a, b), COMPARE(b->pinned, a->pinned),
                          COMPARE(a->source, b->source)};
    return first_difference(orders, COUNT_OF(orders));
}

size_t entries_end_of_gpu(const entries *e, size_t first)
{
    size_t end = first;
    while (end < e->count && gpu_same_model(&e->items[first].gpu, &e->items[end].gpu))
        end++;
    return end;
}

/* ---- Loading. */

typedef struct loader {
    entries *entries;
    db_source source;
    const filter *filter;
} loader;

/* Completes `new`, which has the measurements, from the choice. */
static gsum_status add(const loader *l, const db_choice *choice, entry new)
{
    entries *e = l->entries;
    if (!filter_takes_gpu(l->filter, &choice->gpu))
        return GSUM_OK;
    entry *items = array_with_room(e->items, e->count, &e->capacity, sizeof *items);
    if (!items)
        return FAIL_NO_MEMORY();
    e->items = items;
    new.source = l->source;
    new.gpu = choice->gpu;
    new.pinned = choice->pinned;
    new.understood = form_from_stored(&new.form, choice->problem) == GSUM_OK;
    if (new.pinned &&new.understood)
        new.bytes = form_bytes(&new.form);
    new.class_name = class_today(choice->class_name, choice->problem);
    new.stored_class = strdup(choice->class_name);
    new.problem = strdup(choice->problem);
    new.config = strdup(choice->config);
    new.title = strdup(title_of(choice->problem, choice->class_name).text);
    e->items[e->count++] = new;
    return new.stored_class &&new.problem &&new.config &&new.title ? GSUM_OK : FAIL_NO_MEMORY();
}

static gsum_status add_pin(const db_choice *pin, void *context)
{
    return add(context, pin, (entry){.spread = NAN, .ceiling_gbs = NAN});
}

static gsum_status add_winner(const db_search *search, void *context)
{
    const db_run *run = &search->run;
    const db_tuning *t = &search->tuning;
    const db_measurement *winner = &t->measurements[t->winner];
    const db_measurement *plain = &t->measurements[t->family_default];
    entry new = {.bytes = t->bytes,
                 .times = winner->times,
                 .default_times = plain->outcome == DB_RIGHT ? plain->times : (db_times){0},
                 .spread = winner->spread,
                 .ceiling_gbs = run->ceiling_gbs > 0 ? run->ceiling_gbs : NAN,
                 .driver_version = run->driver_version,
                 .nvrtc_version = run->nvrtc_version,
                 .cut_short = db_run_was_cut_short(run),
                 .same_templates = digest_is_current(run->template_version, winner->config)};
    snprintf(new.time, sizeof new.time, "%s", search->time);
    return add(context, &(db_choice){run->gpu, t->class_name, t->problem, winner->config, false},
               new);
}

/* The configs of one kernel differ only in their last setting. */
static int count_kernels(const char *pool)
{
    int count = 0;
    for (const char *line = pool, *end; *line; line = end + (*end == '\n')) {
        end = strchrnul(line, '\n');
        const char *last = memrchr(line, '=', (size_t)(end - line));
        count += !last || !memmem(pool, (size_t)(line - pool), line, (size_t)(last - line));
    }
    return count;
}

static gsum_status note_region(entries *e, const db_survey *survey)
{
    covered_region *all =
        array_with_room(e->covered, e->ncovered, &e->covered_capacity, sizeof *all);
    if (!all)
        return FAIL_NO_MEMORY();
    e->covered = all;
    all[e->ncovered++] = (covered_region){
        survey->run.gpu.sm, features_find_name(region_names, REGIONS, survey->region)};
    return GSUM_OK;
}

static gsum_status add_selector(const db_survey *survey, void *context)
{
    const loader *l = context;
    entries *e = l->entries;
    const db_run *run = &survey->run;
    TRY(survey->current ? note_region(e, survey) : GSUM_OK);
    if (!survey->current || !filter_takes_gpu(l->filter, &run->gpu))
        return GSUM_OK;
    selector_entry *s =
        array_with_room(e->selectors, e->nselectors, &e->selector_capacity, sizeof *s);
    if (!s)
        return FAIL_NO_MEMORY();
    e->selectors = s;
    s += e->nselectors++;
    *s = (selector_entry){.source = l->source,
                          .gpu = run->gpu,
                          .figures = *survey,
                          .kernels = count_kernels(survey->pool),
                          .driver_version = run->driver_version,
                          .nvrtc_version = run->nvrtc_version,
                          .same_templates =
                              digest_is_current_for_all(run->template_version, survey->pool),
                          .cut_short = db_run_was_cut_short(run)};
    snprintf(s->region, sizeof s->region, "%s", survey->region);
    snprintf(s->time, sizeof s->time, "%s", survey->time);
    return GSUM_OK;
}

static void keep_only(entries *e, size_t count)
{
    for (; e->count > count; e->count--) {
        free(e->items[e->count - 1].stored_class);
        free(e->items[e->count - 1].problem);
        free(e->items[e->count - 1].config);
        free(e->items[e->count - 1].title);
    }
}

/* A run stores the speed of the default kernel, which winners may beat. A user's code need not read
 * all that it is given. The entries from `first` on are one source's winners, model by model. */
static void raise_ceilings(entries *e, size_t first)
{
    while (first < e->count) {
        size_t end = entries_end_of_gpu(e, first);
        double ceiling = NAN;
        for (const entry *w = &e->items[first]; w < &e->items[end]; w++) {
            bool only_reads = w->understood && w->form.layout == LAYOUT_WHOLE &&
                              !strstr(w->stored_class, CLASS_CODE);
            ceiling = fmax(ceiling, fmax(w->ceiling_gbs, only_reads ? entry_gbs(w) : NAN));
        }
        for (; first < end; first++)
            e->items[first].ceiling_gbs = ceiling;
    }
}

gsum_status entries_add(entries *e, const char *file, db_source source, const filter *f)
{
    loader l = {e, source, f};
    size_t before = e->count;
    gsum_status status = db_visit_pins(file, add_pin, &l);
    size_t first_winner = e->count;
    if (status == GSUM_OK)
        status = db_visit_searches(file, DB_WINNERS, add_winner, &l);
    if (status == GSUM_OK)
        status = db_visit_surveys(file, add_selector, &l);
    if (e->nselectors > 0)
        qsort(e->selectors, e->nselectors, sizeof *e->selectors, selector_order);
    raise_ceilings(e, first_winner);
    if (status != GSUM_OK)
        keep_only(e, before);
    if (e->count > before)
        qsort(e->items, e->count, sizeof *e->items, listing_order);
    return status;
}

gsum_status entries_load(entries *e, const request *r)
{
    for (db_source source = 0; source < DB_SOURCES; source++) {
        path buffer;
        const char *file = NULL;
        if (db_source_file(source, r->db, &buffer, &file) != GSUM_OK)
            continue;
        gsum_status status = entries_add(e, file, source, &r->filter);
        if (status == GSUM_ERROR_NO_MEMORY)
            return status;
        if (status != GSUM_OK) {
            cli_warn("%s", gsum_last_error());
            e->unreadable++;
        }
    }
    return GSUM_OK;
}

gsum_status entries_finish(entries *e, gsum_status status)
{
    keep_only(e, 0);
    free(e->items);
    free(e->selectors);
    free(e->covered);
    if (status == GSUM_OK && e->unreadable)
        return FAIL(GSUM_ERROR_FILE, "the output leaves out what could not be read");
    return status;
}

/* ---- Figures. */

double entry_gbs(const entry *e)
{
    return (double)e->bytes / db_time_us(e->times) / 1e3;
}

double entry_percent(const entry *e)
{
    return 100 * entry_gbs(e) * 1e9 / gpu_bandwidth(&e->gpu);
}

double entry_gain(const entry *e)
{
    return db_gain(e->times, e->default_times);
}

void add_times(table *t, db_times times)
{
    const double each[] = {times.between_us, times.stream_us, times.alone_us};
    for (size_t i = 0; i < COUNT_OF(each); i++)
        table_number(t, each[i] > 0 ? each[i] : NAN);
}

label label_of_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 999.5; unit++)
        amount /= 1024;
    label l;
    snprintf(l.text, sizeof l.text, amount < 10 ? "%.2g %s" : "%.0f %s", amount, units[unit]);
    return l;
}

label label_of_hardware(const gpu_model *gpu)
{
    label l;
    snprintf(l.text, sizeof l.text, "%d multiprocessors, %d-bit bus, %.0f GB/s theoretical",
             gpu->multiprocessors, gpu->bus_bits, gpu_bandwidth(gpu) / 1e9);
    return l;
}

void print_gpu_heading(const gpu_model *gpu)
{
    printf("sm_%d  ", gpu->sm);
    text_print(stdout, gpu->name);
    printf("  (%s)\n", label_of_hardware(gpu).text);
}
