/* Says what may be wrong with a filter that matched nothing. */
#pragma once

#include "tools/gsum-db/entries.h"

/* Warns of each word that describes none of `all`, and looks like a mistake. */
void advise_on_filter(const filter *f, const entries *all);
