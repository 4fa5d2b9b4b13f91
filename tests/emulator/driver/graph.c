/* Graphs, which replay their work in the order of its capture, and the user objects they own. */
#include "tests/emulator/driver/stream.h"

#include <stdlib.h>
#include <string.h>

/* An instantiated graph is a copy, with references of its own. */
struct CUgraph_st {
    bool instantiated;
    work *nodes;
    size_t node_count;
    CUuserObject *owned; /* one entry for each reference */
    size_t owned_count;
};

struct CUuserObject_st {
    CUhostFn destroy;
    void *argument;
    unsigned user_references, graph_references;
};

static bool is_graph(const void *handle, bool instantiated)
{
    return pool_holds(&graphs, handle) &&
           ((const struct CUgraph_st *)handle)->instantiated == instantiated;
}

static void own(CUgraph graph, CUuserObject object)
{
    graph->owned = must(reallocarray(graph->owned, graph->owned_count + 1, sizeof(CUuserObject)));
    graph->owned[graph->owned_count++] = object;
    object->graph_references++;
}

static void destroy_if_unused(CUuserObject object)
{
    if (object->user_references == 0 && object->graph_references == 0) {
        entry_defer(object->destroy, object->argument);
        pool_give(&user_objects, object);
    }
}

CUgraph graph_create(void)
{
    return pool_take(&graphs, sizeof(struct CUgraph_st));
}

void graph_add(CUgraph graph, const work *job)
{
    graph->nodes = must(reallocarray(graph->nodes, graph->node_count + 1, sizeof *job));
    graph->nodes[graph->node_count++] = *job;
}

void graph_destroy(CUgraph graph)
{
    for (size_t i = 0; i < graph->owned_count; i++) {
        graph->owned[i]->graph_references--;
        destroy_if_unused(graph->owned[i]);
    }
    free(graph->owned);
    free(graph->nodes);
    pool_give(&graphs, graph);
}

API(GraphInstantiateWithFlags, 11040, , CUgraphExec *exec, CUgraph graph, unsigned long long flags)
{
    ENTER(NEEDS_CONTEXT);
    (void)flags;
    REQUIRE(exec && is_graph(graph, false), INVALID_VALUE);
    CUgraph copy = graph_create();
    copy->instantiated = true;
    for (size_t i = 0; i < graph->node_count; i++)
        graph_add(copy, &graph->nodes[i]);
    for (size_t i = 0; i < graph->owned_count; i++)
        own(copy, graph->owned[i]);
    *exec = (CUgraphExec)copy;
    return CUDA_SUCCESS;
}

API(GraphLaunch, 10000, , CUgraphExec exec, CUstream stream)
{
    ENTER(NEEDS_HEALTH);
    REQUIRE(is_graph(exec, true), INVALID_VALUE);
    CHECK(stream_use(&stream));
    CHECK(capture_forbid_on(stream));
    CUgraph graph = (CUgraph)exec;
    for (size_t i = 0; i < graph->node_count; i++)
        work_run(&graph->nodes[i], stream->context->device);
    return CUDA_SUCCESS;
}

/* Only counts: nodes have no handles here. */
API(GraphGetNodes, 10000, , CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    ENTER(NEEDS_INIT);
    REQUIRE(count && is_graph(graph, false), INVALID_VALUE);
    REQUIRE(!nodes, NOT_SUPPORTED);
    *count = graph->node_count;
    return CUDA_SUCCESS;
}

API(GraphExecDestroy, 10000, , CUgraphExec exec)
{
    ENTER(NEEDS_INIT);
    REQUIRE(is_graph(exec, true), INVALID_VALUE);
    graph_destroy((CUgraph)exec);
    return CUDA_SUCCESS;
}

API(GraphDestroy, 10000, , CUgraph graph)
{
    ENTER(NEEDS_INIT);
    REQUIRE(is_graph(graph, false), INVALID_VALUE);
    graph_destroy(graph);
    return CUDA_SUCCESS;
}

API(UserObjectCreate, 11030, , CUuserObject *object, void *argument, CUhostFn destroy,
    unsigned references, unsigned flags)
{
    ENTER(NEEDS_INIT);
    REQUIRE(object && destroy && references > 0, INVALID_VALUE);
    REQUIRE(flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, INVALID_VALUE);
    *object = pool_take(&user_objects, sizeof **object);
    **object = (struct CUuserObject_st){destroy, argument, references, 0};
    return CUDA_SUCCESS;
}

API(UserObjectRelease, 11030, , CUuserObject object, unsigned count)
{
    ENTER(NEEDS_INIT);
    REQUIRE(pool_holds(&user_objects, object), INVALID_VALUE);
    REQUIRE(count > 0 && count <= object->user_references, INVALID_VALUE);
    object->user_references -= count;
    destroy_if_unused(object);
    return CUDA_SUCCESS;
}

API(GraphRetainUserObject, 11030, , CUgraph graph, CUuserObject object, unsigned count,
    unsigned flags)
{
    ENTER(NEEDS_INIT);
    REQUIRE(is_graph(graph, false) && pool_holds(&user_objects, object), INVALID_VALUE);
    REQUIRE(count > 0 && flags <= CU_GRAPH_USER_OBJECT_MOVE, INVALID_VALUE);
    if (flags == CU_GRAPH_USER_OBJECT_MOVE) {
        REQUIRE(count <= object->user_references, INVALID_VALUE);
        object->user_references -= count;
    }
    for (unsigned i = 0; i < count; i++)
        own(graph, object);
    return CUDA_SUCCESS;
}
