#include "runtime/select/recorder.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/paths.h"
#include "runtime/problem/text.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { SLOTS = 2 * RECORDER_MOST_LINES, LOCK_TRIES = 200, LOCK_PAUSE_US = 5000 };

static const char last_line[] = "# This file is full, so some problems were not recorded.";

/* What has been read of the file. Other processes add to it, so it is read on from here. */
typedef struct progress {
    dev_t device;
    ino_t inode;
    off_t bytes;
    int lines;             /* distinct ones */
    uint64_t unfinished;   /* the hash of a last line with no end, or 0 */
    uint64_t known[SLOTS]; /* the lines' hashes */
} progress;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static progress so_far;

/* Never 0, which marks an empty slot. */
static uint64_t hash_on(uint64_t hash, char next)
{
    return hash_word(hash, (unsigned char)next) | UINT64_C(1) << 63;
}

static uint64_t *slot_of(uint64_t hash)
{
    size_t at = hash % SLOTS;
    while (so_far.known[at] && so_far.known[at] != hash)
        at = (at + 1) % SLOTS;
    return &so_far.known[at];
}

static bool has_line(const char *line)
{
    uint64_t hash = 0;
    for (; *line; line++)
        hash = hash_on(hash, *line);
    return *slot_of(hash) || so_far.unfinished == hash;
}

static bool is_full(void)
{
    return so_far.lines > RECORDER_MOST_LINES;
}

static void take_byte(char next)
{
    so_far.bytes++;
    if (next != '\n' && next != '\r') {
        so_far.unfinished = hash_on(so_far.unfinished, next);
        return;
    }
    uint64_t *slot = slot_of(so_far.unfinished);
    if (so_far.unfinished && !*slot) {
        *slot = so_far.unfinished;
        so_far.lines++;
    }
    so_far.unfinished = 0;
}

/* Goes by the first word outside comments, unless the end of a full block may have cut it. */
static bool may_be_workload(const char *text, bool full)
{
    static const char blanks[] = " \t\f\v\r\n\xef\xbb\xbf"; /* with a byte-order mark's bytes */
    while (*(text += strspn(text, blanks)) == '#')
        text += strcspn(text, "\r\n");
    size_t length = strcspn(text, blanks);
    char trial[64];
    snprintf(trial, sizeof trial, "%.*s f32 1", length < 32 ? (int)length : 32, text);
    bool unknown = !text[length] && (full || length == 0);
    return unknown || gsum_problem_parse(&(gsum_problem){0}, trial) == GSUM_OK;
}

static gsum_status read_on(int descriptor)
{
    struct stat facts;
    if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode))
        return FAIL(GSUM_ERROR_FILE, "it is not a plain file");
    if (facts.st_dev != so_far.device || facts.st_ino != so_far.inode ||
        facts.st_size < so_far.bytes) {
        memset(&so_far, 0, sizeof so_far);
        so_far.device = facts.st_dev;
        so_far.inode = facts.st_ino;
    }
    char block[4096];
    while (!is_full()) {
        ssize_t count = pread(descriptor, block, sizeof block - 1, so_far.bytes);
        if (count <= 0)
            return count == 0 ? GSUM_OK : FAIL(GSUM_ERROR_FILE, "%m");
        if (memchr(block, '\0', (size_t)count))
            return FAIL(GSUM_ERROR_FILE, "it is not UTF-8 text");
        block[count] = '\0';
        if (so_far.bytes == 0 && !may_be_workload(block, count == sizeof block - 1))
            return FAIL(GSUM_ERROR_FILE, "it is not a workload file");
        for (ssize_t i = 0; i < count && !is_full(); i++)
            take_byte(block[i]);
    }
    return FAIL(GSUM_ERROR_FILE, "it has reached the limit of %d lines", RECORDER_MOST_LINES);
}

/* Half a line could pass for another problem, so a short write is undone. */
static gsum_status append(int descriptor, const char *line)
{
    struct iovec parts[] = {
        {"\n", so_far.unfinished != 0}, {(void *)line, strlen(line)}, {"\n", 1}};
    ssize_t written = writev(descriptor, parts, 3);
    if (written < 0)
        return FAIL(GSUM_ERROR_FILE, "%m");
    if ((size_t)written == parts[0].iov_len + parts[1].iov_len + 1)
        return GSUM_OK;
    bool undone = ftruncate(descriptor, lseek(descriptor, 0, SEEK_CUR) - written) == 0;
    return FAIL(GSUM_ERROR_FILE, "the disk is full%s", undone ? "" : ", and half a line is left");
}

/* The ranks of a job meet the same problems, so most find theirs there while they wait. Where the
 * lock cannot be had, the line is added without it: a repeat does less harm than a loss. */
static gsum_status add_unless_there(int descriptor, const char *line)
{
    for (int tries = 1;; tries++) {
        bool busy = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        TRY(read_on(descriptor));
        bool fits = so_far.lines < RECORDER_MOST_LINES &&
                    so_far.bytes + (off_t)strlen(line) < RECORDER_MOST_BYTES;
        if (has_line(line) || (!fits && has_line(last_line)))
            return GSUM_OK;
        if (!busy || tries == LOCK_TRIES)
            return append(descriptor, fits ? line : last_line);
        usleep(LOCK_PAUSE_US);
    }
}

static gsum_status add_line(const char *file, const char *line)
{
    TRY(path_make_parents(file));
    int descriptor = open(file, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
    if (descriptor < 0)
        return FAIL(GSUM_ERROR_FILE, "%m");
    pthread_mutex_lock(&lock);
    gsum_status status = add_unless_there(descriptor, line);
    flock(descriptor, LOCK_UN); /* closing would not do, if another thread has forked */
    pthread_mutex_unlock(&lock);
    close(descriptor);
    return status;
}

/* The reverse of spelling_next_quote. */
static char *put_quoted(char *out, const char *name, const char *text)
{
    static const char special[] = "\n\r\"\\", escaped[] = "nr\"\\";
    if (!text)
        return out;
    out += sprintf(out, " %s=\"", name);
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found)
            *out++ = '\\';
        *out++ = *(found ? &escaped[found - special] : text);
    }
    return stpcpy(out, "\"");
}

static gsum_status add_problem(const char *file, const form *f)
{
    gsum_problem p = form_to_problem(f);
    problem_text plain = problem_print(&p);
    size_t quoted = (p.map ? strlen(p.map) : 0) + (p.code ? strlen(p.code) : 0);
    char *line = malloc(strlen(plain.text) + 2 * quoted + sizeof " map=\"\" code=\"\"");
    if (!line)
        return FAIL_NO_MEMORY();
    put_quoted(put_quoted(stpcpy(line, plain.text), "map", p.map), "code", p.code);
    gsum_status status = add_line(file, line);
    free(line);
    return status;
}

void recorder_note(const form *f, gsum_status planned)
{
    const char *file = path_setting("GSUM_RECORD");
    if (!file || f->results == 0 || (planned != GSUM_OK && planned != GSUM_ERROR_NO_COMPILER))
        return;
    char *message = strdup(gsum_last_error());
    if (!message)
        return;
    if (add_problem(file, f) != GSUM_OK)
        error_log("the problem was not recorded in %s: %s", file, gsum_last_error());
    error_set("%s", message);
    free(message);
}
