/* The commands of gsum-db, and the command line that they are given. */
#pragma once

#include "base/paths.h"
#include "db/db.h"
#include "tools/cli/table.h"
#include "tools/gsum-db/filter.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef struct request {
    const char *const *operands;
    size_t noperands;
    form problem; /* for the commands whose operands are one */

    const char *db; /* --db, or NULL */
    filter filter;
    db_source source; /* DB_SOURCES for all */
    table_format format;
    const char *output, *settings;
    int runners_up; /* -1 if not given */
    bool selectors_only, winners_only, stale, all, dry_run;
} request;

gsum_status command_show(const request *r);
gsum_status command_explain(const request *r);
gsum_status command_export(const request *r);
gsum_status command_import(const request *r);
gsum_status command_diff(const request *r);
gsum_status command_pin(const request *r);
gsum_status command_unpin(const request *r);
gsum_status command_prune(const request *r);
gsum_status command_report(const request *r);
