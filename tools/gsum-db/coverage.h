/* Which regions each GPU model has selectors for, and how well those did on held-out problems. */
#pragma once

#include "tools/gsum-db/entries.h"

/* How many selectors the request takes. A filter for problems takes none. */
size_t coverage_count(const request *r, const entries *e);

gsum_status coverage_print(const request *r, const entries *e);
void coverage_write_html(const request *r, const entries *e, FILE *out);
