/* Old snapshots are kept further apart. A snapshot's age is by the wall clock, and its distance
 * from the next by the session's, so a replayed recording keeps its span. */
#include "db.h"

#include "sonde/store/archive.h"

#include <math.h>

enum { HOUR = 3600, DAY = 24 * HOUR, DELETED_AT_ONCE = 32 };

static const struct {
    double age, spacing; /* seconds */
} tiers[] = {{365.0 * DAY, 7 * DAY}, {30 * DAY, DAY}, {2 * DAY, HOUR}};

/* That of the last snapshot kept. */
struct stretch {
    double spacing, period;
};

struct thinning {
    int64_t session;
    double now;
    GHashTable *kept; /* a quantity's number to its struct stretch */
    GArray *doomed;   /* numbers */
    guint done;
};

/* From the newest down, so the last of each period stays. Those that were asked for all stay. */
static bool judge(const struct snapshot_record *snapshot, void *data)
{
    struct thinning *thinning = data;
    size_t tier = 0;
    while (tier < G_N_ELEMENTS(tiers) && thinning->now - snapshot->created < tiers[tier].age)
        tier++;
    if (tier == G_N_ELEMENTS(tiers) || g_strcmp0(snapshot->cause, "request") == 0)
        return true;
    double spacing = tiers[tier].spacing, period = floor(snapshot->time / spacing);
    struct stretch *last = g_hash_table_lookup(thinning->kept, GINT_TO_POINTER(snapshot->quantity));
    if (!last)
        g_hash_table_insert(thinning->kept, GINT_TO_POINTER(snapshot->quantity),
                            last = g_new0(struct stretch, 1));
    if (spacing == last->spacing && period == last->period)
        g_array_append_val(thinning->doomed, snapshot->number);
    *last = (struct stretch){spacing, period};
    return true;
}

static void delete_some(struct db *db, void *data)
{
    const struct thinning *thinning = data;
    for (guint i = thinning->done; i < MIN(thinning->doomed->len, thinning->done + DELETED_AT_ONCE);
         i++)
        db_run(db, "DELETE FROM snapshots WHERE session = ? AND number = ?", "ll",
               thinning->session, g_array_index(thinning->doomed, int64_t, i));
}

bool store_thin_snapshots(struct store *store, int64_t session, double now, int *deleted,
                          GError **error)
{
    g_autoptr(GArray) doomed = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GHashTable) kept = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct thinning thinning = {session, now, kept, doomed};
    struct db *db = store_begin_read(store);
    db_each_snapshot(db, session, 0, INT64_MAX, true, judge, &thinning);
    if (!store_end_read(db, error))
        return false;
    for (; thinning.done < doomed->len; thinning.done += DELETED_AT_ONCE)
        if (!store_write(store, delete_some, &thinning, error))
            return false;
    *deleted += (int)doomed->len;
    return true;
}
