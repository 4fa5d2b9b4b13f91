/* Measures the read ceiling: the speed of the default kernel on an input that dwarfs L2. */
#pragma once

#include "tuner/run/journal.h"

/* Sets j->run.ceiling_gbs, to 0 if the speed is above the theoretical bandwidth. It also warms up
 * the GPU. */
gsum_status ceiling_measure(journal *j, rig *r);
