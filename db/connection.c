#include "db/connection.h"

#include "base/error.h"
#include "base/paths.h"
#include "db/schema.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

/* A reduction may glance at two files, and should not be held up for more than 200 ms. */
enum { GLANCE_WAIT_MS = 90, WAIT_MS = 30000 };

/* "gsum", in the place that SQLite's file header keeps for an application. */
enum { APPLICATION_ID = 0x6773756d, APPLICATION_ID_OFFSET = 68 };

static void connect_to(db_connection *c, const char *file, int flags, const char *vfs)
{
    if (c->status == GSUM_OK)
        db_check(c, sqlite3_open_v2(file, &c->sqlite, flags | SQLITE_OPEN_NOMUTEX, vfs));
    schema_add_functions(c);
}

/* The size of the file, or 0 if there is none. */
static off_t examine(db_connection *c, const char *file)
{
    struct stat facts = {0};
    if (!*file)
        c->status = FAIL(GSUM_ERROR_FILE, "the database's path is empty");
    else if (stat(file, &facts) != 0)
        c->status = errno == ENOENT ? GSUM_OK : FAIL(GSUM_ERROR_FILE, "%s: %m", file);
    else if (!S_ISREG(facts.st_mode))
        c->status = FAIL(GSUM_ERROR_FILE, "%s is not a regular file", file);
    return c->status == GSUM_OK ? facts.st_size : 0;
}

/* The file is used through SQLite's descriptor, since closing a second one would drop the process's
 * locks. NULL after a failure. */
static sqlite3_file *file_of(db_connection *c)
{
    sqlite3_file *file = NULL;
    if (c->status == GSUM_OK)
        db_check(c, sqlite3_file_control(c->sqlite, "main", SQLITE_FCNTL_FILE_POINTER, &file));
    return file;
}

/* This comes before any SQL, which could roll back or checkpoint another program's database. */
static void refuse_foreign_file(db_connection *c)
{
    sqlite3_file *file = file_of(c);
    char id[4] = {0};
    if (file && (file->pMethods->xRead(file, id, sizeof id, APPLICATION_ID_OFFSET) != SQLITE_OK ||
                 memcmp(id, "gsum", sizeof id) != 0))
        c->status = FAIL(GSUM_ERROR_FILE, "%s is not a gsum database", c->name);
}

/* Some clusters' file systems refuse every lock, which SQLite takes for a busy file. */
static bool lacks_locks(db_connection *c)
{
    sqlite3_file *file = file_of(c);
    if (!file)
        return false;
    errno = 0;
    if (file->pMethods->xLock(file, SQLITE_LOCK_SHARED) != SQLITE_OK)
        return errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP;
    file->pMethods->xUnlock(file, SQLITE_LOCK_NONE);
    return false;
}

static void do_without_locks(db_connection *c, const char *file, db_access access)
{
    sqlite3_close(c->sqlite);
    c->sqlite = NULL;
    if (access == DB_WRITE)
        c->status = FAIL(GSUM_ERROR_FILE,
                         "%s is on a file system without locks, where it can only be read: write "
                         "it elsewhere, and copy it there",
                         c->name);
    /* Read-only, or it would take a live writer's journal for a dead one's, and roll it back. */
    connect_to(c, file, SQLITE_OPEN_READONLY, "unix-none");
}

static void begin_on_file(db_connection *c, db_access access, bool has_contents)
{
    /* With "./" in front, SQLite cannot take the name for ":memory:" or a URI. */
    path file;
    if (!path_format(&file, "%s%s", *c->name == '/' ? "" : "./", c->name))
        c->status = FAIL(GSUM_ERROR_FILE, "the path %.60s... is too long", c->name);
    /* A reader also asks for write access, if it may, to roll back what a killed writer left. */
    connect_to(c, file.text, SQLITE_OPEN_READWRITE | (access == DB_WRITE ? SQLITE_OPEN_CREATE : 0),
               NULL);
    if (has_contents)
        refuse_foreign_file(c);
    if (lacks_locks(c))
        do_without_locks(c, file.text, access);
    if (c->status != GSUM_OK)
        return;
    sqlite3_busy_timeout(c->sqlite, access == DB_GLANCE ? GLANCE_WAIT_MS : WAIT_MS);
    db_run_script(c, "PRAGMA trusted_schema = OFF");
    /* Without spills, a long write shuts readers out only while it commits. */
    db_run_script(c, access == DB_WRITE
                         ? "PRAGMA foreign_keys = ON; PRAGMA cache_spill = OFF; BEGIN IMMEDIATE"
                         : "PRAGMA query_only = ON; BEGIN");
}

static void move_to_memory(db_connection *c)
{
    db_connection copy = {.name = c->name};
    connect_to(&copy, ":memory:", SQLITE_OPEN_READWRITE, NULL);
    if (c->sqlite && copy.status == GSUM_OK) {
        sqlite3_backup *backup = sqlite3_backup_init(copy.sqlite, "main", c->sqlite, "main");
        if (backup)
            sqlite3_backup_step(backup, -1);
        db_check(&copy, backup ? sqlite3_backup_finish(backup) : sqlite3_errcode(copy.sqlite));
    }
    db_close(c);
    *c = copy;
}

static void upgrade(db_connection *c, const db_step *steps, int64_t version, int count)
{
    char stamp[96];
    snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d",
             APPLICATION_ID, count);
    for (; version < count; version++)
        steps[version](c);
    db_run_script(c, stamp);
}

db_connection db_open_with(const char *file, db_access access, const db_step *steps, int count)
{
    db_connection c = {.name = file ? file : "a database in memory"};
    bool writes_file = file && access == DB_WRITE;
    bool has_contents = file && examine(&c, file) > 0;
    if (c.status == GSUM_OK && writes_file)
        c.status = path_make_parents(file);
    int64_t version = 0;
    if (has_contents || writes_file) {
        begin_on_file(&c, access, has_contents);
        version = db_execute(&c, "PRAGMA user_version", NULL);
    }
    if (version < 0 || version > count)
        c.status = FAIL(GSUM_ERROR_FILE,
                        "%s is from a newer gsum: its format is %d, and this one reads up to %d",
                        c.name, (int)version, count);
    /* A glance has no time to migrate, and reads the little that it needs from any version. */
    if (c.status != GSUM_OK || version == count || (access == DB_GLANCE && version > 0))
        return c;
    if (!writes_file)
        move_to_memory(&c);
    upgrade(&c, steps, version, count);
    return c;
}

db_connection db_open(const char *file, db_access access)
{
    return db_open_with(file, access, schema_steps, SCHEMA_VERSION);
}

gsum_status db_close(db_connection *c)
{
    if (!c->sqlite)
        return c->status;
    for (sqlite3_stmt *s; (s = sqlite3_next_stmt(c->sqlite, NULL));)
        sqlite3_finalize(s);
    if (!sqlite3_get_autocommit(c->sqlite))
        db_run_script(c, "COMMIT");
    sqlite3_close(c->sqlite);
    c->sqlite = NULL;
    return c->status;
}
