#include "runtime/cuda/faults.h"

#include "base/error.h"
#include "runtime/problem/catalog.h"

#include <inttypes.h>
#include <string.h>

/* A stream looks for a note from its home onwards. The last note is common: it serves graphs, and a
 * stream that finds all the others untold. */
enum { HOMES = 128, NOTES = HOMES + 1000, COMMON = NOTES - 1 };
static const uint64_t ANY_GRAPH = UINT32_MAX;

#define OUTSIDE "it is negative, or lies past the end of the axis or of its indices"

static const struct {
    const char *argument, *cause;
} kinds[FAULT_KINDS] = {
    [FOREIGN_STATE] = {"input",
                       "it is not a partial state of this problem. Check the pieces' operator, "
                       "types, result_type, flags and code, GSUM_EXACT in the environment, and "
                       "that no later gsum made it"},
    [WRAPPED_STATE] = {"input", "its integers have wrapped, so it serves only an integer result. "
                                "Give the pieces the merge's result_type"},
    [SPOILT_STATE] = {"input", "it is a state that a mistake in an earlier merge has spoilt"},
    [SECOND_FROM_ZERO] = {"input", "it is the second state of a piece that begins at index 0. Set "
                                   "extras.index_offset for each piece"},
    [NO_ELEMENTS] = {"result", "every piece was empty, so there is no answer"},
    [RESULT_TOO_NARROW] = {"result", "result_type is too narrow for this index or count"},
    [OFFSET_OUTSIDE] = {"offsets", OUTSIDE},
    [END_OUTSIDE] = {"ends", OUTSIDE},
    [OFFSET_DECREASES] = {"offsets", "it is less than the offset before it"},
    [END_BEFORE_BEGIN] = {"ends", "the segment ends before it begins"},
    [INDEX_OUTSIDE] = {"indices", "it is negative, or is not less than the length of the axis"},
    [COUNT_OUTSIDE] = {"segment_count", "it is negative, or more than the problem's segments"},
    [TOO_MANY_RUNS] = {"input", "a run begins there, but the results have no room for more"},
    [KEY_OUTSIDE] = {"keys", "it is not less than the number of groups"},
};

static uint64_t owner_of(unsigned long long stream_id)
{
    return stream_id % (ANY_GRAPH - 1) + 1;
}

static gsum_status allocate_locked(fault_table *table)
{
    void *notes = NULL;
    if (table->notes)
        return GSUM_OK;
    TRY(driver_pin(NOTES * sizeof(fault_note), &notes));
    table->notes = memset(notes, 0, NOTES * sizeof(fault_note));
    return GSUM_OK;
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
    fault_note *notes = table->notes, *common = &notes[COMMON];
    *out = stream_id ? (fault_report){&notes[*stream_id % HOMES], common, owner_of(*stream_id),
                                      ++table->calls}
                     : (fault_report){common, common, ANY_GRAPH, 0};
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
    return INVALID("%s[%" PRId64 "] of %s%s: %s", kinds[kind].argument, note->position,
                   kind >= RESULT_TOO_NARROW ? "" : "a merge of ",
                   catalog_op((gsum_op)note->op)->name, kinds[kind].cause);
}

static fault_note *find_untold(fault_note *notes, unsigned long long stream_id)
{
    fault_note *common = &notes[COMMON];
    for (fault_note *note = &notes[stream_id % HOMES]; note < common && note->claim != 0; note++)
        if (note->written != note->told && note->claim >> 32 == owner_of(stream_id))
            return note;
    return common->written != common->told ? common : NULL;
}

static gsum_status tell(fault_note *note, unsigned long long stream_id)
{
    uint64_t owner = note->claim >> 32;
    const char *where = owner == owner_of(stream_id) ? "on this stream"
                        : owner == ANY_GRAPH         ? "in a graph"
                                                     : "on another stream";
    faults_read(note);
    note->told = note->written;
    return FAIL(GSUM_ERROR_EARLIER, "an earlier call %s failed: %s", where, gsum_last_error());
}

gsum_status faults_take(fault_table *table, unsigned long long stream_id)
{
    fault_note *notes = table->notes;
    if (!notes || !find_untold(notes, stream_id))
        return GSUM_OK;
    pthread_mutex_lock(&table->lock);
    fault_note *note = find_untold(notes, stream_id);
    gsum_status status = note ? tell(note, stream_id) : GSUM_OK;
    pthread_mutex_unlock(&table->lock);
    return status;
}
