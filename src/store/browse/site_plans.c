#include "../db.h"
#include "sonde/store/browse.h"

#define COLUMN(member) DB_COLUMN(site_plan, member)
static const struct db_column columns[] = {
    COLUMN(changed), COLUMN(west), COLUMN(south), COLUMN(east), COLUMN(north), {NULL},
};
static const struct db_table table = {"site_plans", true, columns};

void db_save_site_plan(struct db *db, const struct site_plan *plan, GBytes *image)
{
    if (image)
        db_run(db, "REPLACE INTO site_plans VALUES (?, ?, ?, ?, ?, ?, ?)", "ldddddb", plan->session,
               plan->changed, plan->west, plan->south, plan->east, plan->north, image);
    else
        db_run(db, "DELETE FROM site_plans WHERE session = ?", "l", plan->session);
}

bool db_read_site_plan(struct db *db, struct site_plan *plan)
{
    sqlite3_stmt *row = db_select(db, &table, "WHERE session = ?", "l", plan->session);
    bool found = db_next(db, row, &table, plan);
    sqlite3_reset(row);
    return found;
}

GBytes *db_read_site_image(struct db *db, int64_t session)
{
    sqlite3_stmt *row =
        db_query(db, "SELECT image FROM site_plans WHERE session = ?", "l", session);
    GBytes *image = db_step(db, row) ? db_column_bytes(row, 0) : NULL;
    sqlite3_reset(row);
    return image;
}
