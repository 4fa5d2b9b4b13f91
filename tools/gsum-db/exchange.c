/* gsum-db export and import. */
#include "db/write/exchange.h"
#include "base/error.h"
#include "tools/cli/cli.h"
#include "tools/gsum-db/entries.h"

#include <inttypes.h>

typedef struct choosing {
    const filter *filter;
    bool *any;
} choosing;

static bool wants_gpu(const gpu_model *gpu, const void *context)
{
    const choosing *c = context;
    bool wanted = filter_takes_gpu(c->filter, gpu);
    *c->any |= wanted;
    return wanted;
}

gsum_status command_export(const request *r)
{
    path buffer;
    const char *file = NULL;
    db_source source = r->source == DB_SOURCES ? DB_USER : r->source;
    TRY(db_source_file(source, r->db, &buffer, &file));
    bool any = false;
    db_export_options options = {.winners_only = r->winners_only || r->runners_up >= 0,
                                 .runners_up = r->runners_up < 0 ? 2 : r->runners_up,
                                 .wants_gpu = wants_gpu,
                                 .context = &(choosing){&r->filter, &any}};
    TRY(db_export(file, &options, stdout));
    if (!any && filter_names_a_gpu(&r->filter))
        cli_warn("no GPU model matches in the %s database, so the export is empty; "
                 "--source chooses another",
                 db_source_name(source));
    return GSUM_OK;
}

gsum_status command_import(const request *r)
{
    path buffer;
    const char *file = NULL;
    db_import_counts added;
    TRY(db_source_file(DB_USER, r->db, &buffer, &file));
    gsum_status status = db_import(file, r->operands, r->noperands, &added);
    if (status != GSUM_OK)
        return FAIL(status, "%s\nnothing was imported", gsum_last_error());
    printf(r->format == TABLE_JSON ? "{\"searches\": %" PRId64 ", \"measurements\": %" PRId64
                                     ", \"pins\": %" PRId64 ", \"surveys\": %" PRId64 "}\n"
                                   : "New searches: %" PRId64 ". New measurements: %" PRId64
                                     ". New pins: %" PRId64 ". New surveys: %" PRId64 ".\n",
           added.searches, added.measurements, added.pins, added.surveys);
    if (added.pins_refused)
        cli_warn("kept your own pin in place of %" PRId64 " imported; 'gsum-db diff FILE' has both",
                 added.pins_refused);
    return GSUM_OK;
}
