#include "runtime/capture.h"

#include "base/error.h"

enum { MOST_PARENTS = 8 };

typedef struct position {
    cuuint64_t capture_id;
    const CUgraphNode *parents; /* of the next node */
    size_t nparents;
} position;

/* The driver refuses to list parents whose edges are not ordinary ones. That suits gsum, since a
 * kernel at the end of a programmatic edge may end before its parent. */
static bool find_position(CUstream stream, position *out)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return cu.StreamGetCaptureInfo(stream, &status, &out->capture_id, NULL, &out->parents,
                                   &out->nparents) == CUDA_SUCCESS &&
           status == CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

gsum_status capture_graph(CUstream stream, CUgraph *out)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    TRY(CU(StreamGetCaptureInfo, stream, &status, NULL, out, NULL, NULL));
    if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return FAIL(GSUM_ERROR_CUDA, "the stream's capture was invalidated before this call");
    return GSUM_OK;
}

capture_point capture_latest(CUstream stream)
{
    position now = {0};
    bool found = find_position(stream, &now) && now.nparents == 1;
    return (capture_point){now.capture_id, found ? now.parents[0] : NULL};
}

/* One stream's nodes need not be in order, since a program may set their dependencies. So this
 * looks at the edges, though only along one line of ancestors. */
bool capture_follows(CUstream stream, capture_point earlier, int edges)
{
    position at = {0};
    if (!earlier.node || !find_position(stream, &at) || at.capture_id != earlier.capture_id)
        return false;
    CUgraphNode parents[MOST_PARENTS];
    for (; edges > 0 && at.nparents > 0; edges--) {
        for (size_t i = 0; i < at.nparents; i++)
            if (at.parents[i] == earlier.node)
                return true;
        CUgraphNode node = at.parents[0];
        at.parents = parents;
        at.nparents = MOST_PARENTS;
        if (cu.GraphNodeGetDependencies(node, parents, &at.nparents) != CUDA_SUCCESS ||
            at.nparents > MOST_PARENTS)
            return false;
    }
    return false;
}
