#include "runtime/faults.h"

#include "base/error.h"
#include "runtime/catalog.h"

#include <inttypes.h>
#include <string.h>

/* The first note is common: it serves graphs, and a stream whose own is held by another. */
enum { NOTES = 128 };
static const uint64_t ANY_GRAPH = UINT64_MAX;

static const struct {
    const char *argument, *cause;
} kinds[FAULT_KINDS] = {
    [FOREIGN_STATE] = {"input",
                       "it is not a partial state of this problem. Check the pieces' types, "
                       "result_type, flags and code, GSUM_EXACT in the environment, and "
                       "that no later gsum made it"},
    [SECOND_FROM_ZERO] = {"input", "it is the second state of a piece that begins at index 0. Set "
                                   "extras.index_offset for each piece"},
    [NO_ELEMENTS] = {"result", "every piece was empty, so there is no answer"},
    [RESULT_TOO_NARROW] = {"result", "result_type is too narrow for it"},
};

static uint64_t owner_of(unsigned long long stream_id)
{
    return stream_id + 1;
}

static fault_note *note_of(fault_note *notes, unsigned long long stream_id)
{
    return &notes[1 + stream_id % (NOTES - 1)];
}

static gsum_status allocate_locked(fault_table *table)
{
    void *notes = NULL;
    if (table->notes)
        return GSUM_OK;
    CUstreamCaptureMode mode = driver_relax_capture();
    gsum_status status =
        CU(MemHostAlloc, &notes, NOTES * sizeof(fault_note), CU_MEMHOSTALLOC_DEVICEMAP);
    driver_restore_capture(mode);
    if (status == GSUM_OK)
        table->notes = memset(notes, 0, NOTES * sizeof(fault_note));
    return status;
}

gsum_status faults_prepare(fault_table *table, const unsigned long long *stream_id,
                           fault_report *out)
{
    if (!table->notes) {
        pthread_mutex_lock(&table->lock);
        gsum_status status = allocate_locked(table);
        pthread_mutex_unlock(&table->lock);
        TRY(status);
    }
    fault_note *notes = table->notes;
    *out = stream_id ? (fault_report){note_of(notes, *stream_id), notes, owner_of(*stream_id),
                                      ++table->calls}
                     : (fault_report){notes, notes, ANY_GRAPH, 0};
    return GSUM_OK;
}

fault_report faults_report_to(fault_note *note)
{
    return (fault_report){note, note, 1, 0};
}

gsum_status faults_read(const fault_note *note)
{
    int kind = note->kind;
    if (kind == NO_FAULT)
        return GSUM_OK;
    return INVALID("%s[%" PRId64 "] of a merge of %s: %s", kinds[kind].argument, note->position,
                   catalog_op((gsum_op)note->op)->name, kinds[kind].cause);
}

static gsum_status take_locked(fault_note *note, unsigned long long stream_id, bool is_common)
{
    if (note->kind == NO_FAULT)
        return GSUM_OK;
    bool is_own = note->owner == owner_of(stream_id);
    if (!is_own && !is_common)
        return GSUM_OK;
    const char *where = is_own                     ? "on this stream"
                        : note->owner == ANY_GRAPH ? "in a graph"
                                                   : "on another stream";
    faults_read(note);
    note->kind = NO_FAULT;
    note->owner = 0;
    return FAIL(GSUM_ERROR_EARLIER, "an earlier call %s failed: %s", where, gsum_last_error());
}

gsum_status faults_take(fault_table *table, unsigned long long stream_id)
{
    fault_note *notes = table->notes;
    if (!notes || (notes->kind == NO_FAULT && note_of(notes, stream_id)->kind == NO_FAULT))
        return GSUM_OK;
    pthread_mutex_lock(&table->lock);
    gsum_status status = take_locked(note_of(notes, stream_id), stream_id, false);
    if (status == GSUM_OK)
        status = take_locked(notes, stream_id, true);
    pthread_mutex_unlock(&table->lock);
    return status;
}
