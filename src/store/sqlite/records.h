/* The table-valued function records(?), which shows SQL an array of structs: its column c0 is the
 * first of a db_table, and so on. One statement then inserts them all, and binds nothing. */
#pragma once

#include "../db.h"

struct records {
    const struct db_table *table;
    const void *first;
    size_t size, count; /* size is that of each */
};

int records_register(sqlite3 *handle);
/* They must outlive the statement's use. */
int records_bind(sqlite3_stmt *statement, int index, const struct records *records);
