/* Where a stream stands in the graph that it is capturing. */
#ifndef RUNTIME_CAPTURE_H
#define RUNTIME_CAPTURE_H

#include "runtime/driver.h"

/* A node of a capture. Once that has ended, nothing follows the point. */
typedef struct capture_point {
    cuuint64_t capture_id;
    CUgraphNode node; /* or NULL, which nothing follows */
} capture_point;

gsum_status capture_graph(CUstream stream, CUgraph *out);

/* The node that the stream has just added. */
capture_point capture_latest(CUstream stream);

/* True only if the stream's next node is sure to run after `earlier`, which is at most so many
 * edges back. */
bool capture_follows(CUstream stream, capture_point earlier, int edges);

#endif
