/* Runs a plan for a host result: stages it, waits for the stream, and copies it out. */
#pragma once

#include "runtime/api/launch.h"

/* It asks of its arguments what launch_plan does. A failure writes no result. */
gsum_status to_host_run(const gsum_plan *plan, const arguments *args, const stream_scope *where);
