/* Turns a race into rows of the database. */
#pragma once

#include "tuner/run/journal.h"
#include "tuner/run/options.h"
#include "tuner/search/race.h"
#include "tuner/survey/survey.h"

/* Stores a race that has a winner. One that the budget cut short goes in j->short_run. */
gsum_status store_race(journal *j, const options *o, const form *f, const race *r);

/* A race with no winner leaves only these. */
gsum_status store_crashes(const journal *j, const options *o, const form *f, const race *r);

/* Stores its times and any selector. Its samples are of no further use. */
gsum_status store_survey(journal *j, const options *o, survey *s, bool cut_short);
