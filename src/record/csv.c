/* The long table has a line for each cell and quantity, and the wide one for each time. */
#include "forms.h"

#include "sonde/formats/number.h"
#include "sonde/formats/timestamp.h"
#include "sonde/formats/writers.h"

void csv_write_name(struct record_writer *writer, GString *out)
{
    const struct grid *grid = writer->grid;
    bool wide = writer->form.layout == RECORD_WIDE;
    if (writer->item == 0)
        g_string_append(out, wide ? "time" : "time,node,mean,sd,lower,upper,measured,value");
    if (writer->item == 0 && !wide && writer->sources->quantity)
        g_string_append(out, ",quantity");
    if (wide) {
        const char *id = grid->graph->nodes[grid->nodes[writer->item / writer->count]].id;
        const char *quantity = writer->sources[writer->item % writer->count].quantity;
        g_autofree char *heading = g_strjoin(" ", id, writer->count > 1 ? quantity : NULL, NULL);
        write_csv_text(g_string_append_c(out, ','), heading);
    }
    if (writer->item + 1 == (int64_t)grid->node_count * writer->count)
        g_string_append_c(out, '\n');
}

static void next_number(GString *out, double value)
{
    g_string_append_c(out, ',');
    if (isfinite(value))
        number_append(out, value);
}

void csv_write_cell(struct record_writer *writer, GString *out)
{
    const struct grid *grid = writer->grid;
    int place = (int)(writer->item % grid->node_count);
    size_t cell = writer->item - writer->parts->first * grid->node_count;
    if (place == 0) {
        char time[TIMESTAMP_SIZE];
        timestamp_format(grid_time(grid, writer->item / grid->node_count), time);
        g_string_assign(writer->scratch, time);
    }
    if (writer->form.layout == RECORD_WIDE) {
        if (place == 0)
            g_string_append(out, writer->scratch->str);
        for (int q = 0; q < writer->count; q++)
            next_number(out, part_number(&writer->parts[q], writer->form.wide, cell));
        if (place + 1 == grid->node_count)
            g_string_append_c(out, '\n');
        return;
    }
    for (int q = 0; q < writer->count; q++) {
        g_string_append_c(g_string_append(out, writer->scratch->str), ',');
        write_csv_text(out, grid->graph->nodes[grid->nodes[place]].id);
        for (enum cell_column column = CELL_MEAN; column <= CELL_VALUE; column++)
            next_number(out, part_number(&writer->parts[q], column, cell));
        if (writer->sources[q].quantity)
            write_csv_text(g_string_append_c(out, ','), writer->sources[q].quantity);
        g_string_append_c(out, '\n');
    }
}
