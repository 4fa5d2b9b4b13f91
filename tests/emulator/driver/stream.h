/* Streams and events, and their capture into graphs. */
#pragma once

#include "tests/emulator/driver/work.h"

enum { MAX_BRANCHES = 32 };

typedef struct capture capture;

/* A point in a capture: how many nodes of each of its streams come before. */
typedef struct frontier {
    unsigned nodes[MAX_BRANCHES];
} frontier;

struct CUstream_st {
    CUcontext context;
    unsigned long long id;
    bool blocking; /* ordered with the legacy stream */
    bool legacy;
    capture *capture;
    int branch;
    frontier seen;
};

struct CUevent_st {
    CUcontext context;
    bool timed, recorded;
    double clock_us;
    unsigned long long capture_id; /* 0 unless it was last recorded in a capture */
    frontier seen;
};

/* Checks a handle, and turns a default stream's into the stream that it means here and now. */
CUresult stream_resolve(CUstream *stream);

/* The same, for a call that adds work or waits, which on the legacy stream can ruin captures. */
CUresult stream_use(CUstream *stream);

CUresult stream_submit(CUstream stream, work *job);
void streams_destroy_all(CUcontext context);

/* These refuse a call that captures forbid, and ruin those captures. */
CUresult capture_forbid_unsafe_call(void); /* as the capture modes decide */
CUresult capture_forbid_in(CUcontext context);
CUresult capture_forbid_on(CUstream stream);
CUresult capture_forbid_legacy(CUcontext context);
CUresult capture_forbid_event(CUevent event);

CUresult capture_add(CUstream stream, const work *job);
CUresult capture_record(CUstream stream, CUevent event);
CUresult capture_wait(CUstream stream, CUevent event);
void capture_abandon(CUstream stream);

CUgraph graph_create(void);
void graph_add(CUgraph graph, const work *job);
void graph_destroy(CUgraph graph);
