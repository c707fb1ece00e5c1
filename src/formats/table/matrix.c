/* A whole table as a matrix of times by nodes. */
#include "reader.h"

#include <math.h>

struct entry {
    double row; /* the time; in a table without times, the line */
    double value;
    int node;
};

struct loader {
    struct table *table;
    GArray *entries;
    bool timed, sorted;
};

static bool take_reading(void *context, const struct raw_reading *reading, GError **error)
{
    struct loader *loader = context;
    GArray *entries = loader->entries;
    if (entries->len == TABLE_MAX_CELLS)
        return fail(error, SONDE_ERROR_TOO_LARGE, "the table has over %d readings",
                    TABLE_MAX_CELLS);
    loader->timed = !isnan(reading->time);
    struct entry entry = {loader->timed ? reading->time : (double)reading->position, reading->value,
                          reading->index};
    if (entries->len > 0 && entry.row < g_array_index(entries, struct entry, entries->len - 1).row)
        loader->sorted = false;
    g_array_append_val(entries, entry);
    return true;
}

static void take_reject(void *context, size_t line, const char *reason)
{
    struct table *table = ((struct loader *)context)->table;
    bool novel = causes_count(&table->causes, (int64_t)line, reason)->count <= CAUSE_EXAMPLES;
    if (table->reject_count++ < TABLE_LISTED_REJECTS || novel)
        g_ptr_array_add(table->rejects, g_strdup_printf("line %zu: %s", line, reason));
}

static int by_row(const void *a, const void *b)
{
    double x = ((const struct entry *)a)->row, y = ((const struct entry *)b)->row;
    return (x > y) - (x < y);
}

static bool fill(struct table *table, const struct entry *entries, size_t count, GError **error)
{
    if (count == 0)
        return fail(error, SONDE_ERROR_INVALID, "the table has no readings%s%s",
                    table->reject_count ? ": " : "",
                    table->reject_count ? (char *)table->rejects->pdata[0] : "");
    size_t rows = 1, n = table->node_count;
    for (size_t i = 1; i < count; i++)
        rows += entries[i].row != entries[i - 1].row;
    if (rows * n > TABLE_MAX_CELLS)
        return fail(error, SONDE_ERROR_TOO_LARGE,
                    "%zu distinct times by %zu nodes are over %d cells: round the times", rows, n,
                    TABLE_MAX_CELLS);
    table->row_count = rows;
    table->reading_count = count;
    table->times = g_new(double, rows);
    table->values = g_new0(double, rows *n);
    g_autofree int *seen = g_new0(int, n);
    for (size_t row = 0, i = 0; row < rows; row++) {
        double *values = table->values + row * n;
        for (table->times[row] = entries[i].row; i < count && entries[i].row == table->times[row];
             i++) {
            values[entries[i].node] += entries[i].value;
            seen[entries[i].node]++;
        }
        for (size_t node = 0; node < n; node++) {
            values[node] = seen[node] ? values[node] / seen[node] : NAN;
            seen[node] = 0;
        }
    }
    return true;
}

struct table *table_load(const char *text, size_t length, const struct table_options *options,
                         GError **error)
{
    g_autoptr(Table) table = g_new0(struct table, 1);
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));
    g_auto(TableNodes) found = {0};
    table->rejects = g_ptr_array_new_with_free_func(g_free);
    struct loader loader = {table, entries, .sorted = true};
    struct table_sink sink = {take_reading, take_reject, &loader};
    if (!table_read_nodes(text, length, options, &sink, &found, error))
        return NULL;
    GPtrArray *nodes = found.ids;
    for (int i = 0; options->graph && i < options->graph->node_count; i++)
        g_ptr_array_add(nodes, g_strdup(options->graph->nodes[i].id));
    table->node_count = (int)nodes->len;
    g_ptr_array_add(nodes, NULL);
    table->nodes = (char **)g_ptr_array_steal(nodes, NULL);
    if (!loader.sorted)
        g_array_sort(entries, by_row);
    if (!fill(table, (struct entry *)entries->data, entries->len, error))
        return NULL;
    if (!loader.timed)
        g_clear_pointer(&table->times, g_free);
    return g_steal_pointer(&table);
}

void table_free(struct table *table)
{
    if (!table)
        return;
    g_strfreev(table->nodes);
    g_free(table->times);
    g_free(table->values);
    g_ptr_array_unref(table->rejects);
    causes_clear(&table->causes);
    g_free(table);
}
