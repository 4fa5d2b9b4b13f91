/* Opens the shipped tunings: a database made at build time, and read where it lies in memory. */
#include "db/connection.h"
#include "db/embed.h"
#include "db/schema.h"

EMBED_FILE(image, "shipped.db");

db_connection db_open_source(const char *file, db_access access)
{
    if (file)
        return db_open(file, access);
    db_connection c = {.name = "the shipped tunings"};
    sqlite3_int64 size = (sqlite3_int64)((uintptr_t)image_end - (uintptr_t)image);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    if (db_check(&c, sqlite3_open_v2(":memory:", &c.sqlite, flags, NULL)))
        db_check(&c, sqlite3_deserialize(c.sqlite, "main", (unsigned char *)image, size, size,
                                         SQLITE_DESERIALIZE_READONLY));
    schema_add_functions(&c);
    return c;
}
