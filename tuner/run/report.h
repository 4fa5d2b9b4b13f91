/* What gsum-tune prints: progress on standard error, and tables on standard output. */
#pragma once

#include "tools/cli/table.h"
#include "tuner/run/journal.h"
#include "tuner/run/options.h"

void report_start(const journal *j, size_t to_tune);

/* Tells how the journal's next job ended. */
void report_progress(const journal *j, double seconds);

/* Tells how the time divided, and the measured ceiling. */
void report_end(const journal *j);

/* An empty table of results; report_rows adds a row for each job. */
table report_table(const options *o);
void report_rows(table *t, const journal *j);

/* Prints the machine's GPUs. This initialises CUDA. */
gsum_status report_devices(table_format format);
