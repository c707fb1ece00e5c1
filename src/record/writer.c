#include "forms.h"

struct record_writer *record_writer_new(const struct grid *grid,
                                        const struct record_source *sources, int count,
                                        const struct record_form *form, GError **error)
{
    g_autoptr(RecordWriter) writer = g_new(struct record_writer, 1);
    *writer = (struct record_writer){grid,
                                     sources,
                                     count,
                                     *form,
                                     .parts = g_new0(struct part, count),
                                     .scratch = g_string_new(NULL)};
    if (form->layout == RECORD_JSON && !json_open_spills(writer, error))
        return NULL;
    return g_steal_pointer(&writer);
}

void record_writer_free(struct record_writer *writer)
{
    if (!writer)
        return;
    for (int q = 0; q < writer->count; q++)
        part_clear(&writer->parts[q]);
    for (int member = 0; member < JSON_MEMBERS; member++)
        if (writer->spill[member])
            fclose(writer->spill[member]);
    g_string_free(writer->scratch, true);
    g_free(writer->parts);
    g_free(writer);
}

static bool has_cells(const struct record_writer *writer)
{
    return writer->filled * writer->grid->node_count >
           (writer->stage == STAGE_CELLS ? writer->item : 0);
}

bool record_writer_prepare(struct record_writer *writer, GError **error)
{
    if (writer->filled == writer->grid->rows || has_cells(writer))
        return true;
    int rows = G_MAXINT;
    for (int q = 0; q < writer->count; q++) {
        const struct record_source *source = &writer->sources[q];
        if (!part_begin(&writer->parts[q], writer->grid, &source->past, writer->filled,
                        MIN(rows, source->rows_at_once), error))
            return false;
        rows = writer->parts[q].rows;
    }
    for (int q = 0; q < writer->count; q++) {
        writer->parts[q].rows = rows;
        if (!part_fill(&writer->parts[q], writer->grid, &writer->sources[q], error))
            return false;
    }
    writer->filled += rows;
    return true;
}

static int64_t items_of_stage(const struct record_writer *writer)
{
    const struct grid *grid = writer->grid;
    bool json = writer->form.layout == RECORD_JSON;
    switch (writer->stage) {
    case STAGE_NAMES:
        return (int64_t)grid->node_count * writer->count;
    case STAGE_TIMES:
        return json ? grid->rows : 0;
    case STAGE_CELLS:
        return grid->rows * grid->node_count;
    default:
        return json ? JSON_MEMBERS - 1 : 0;
    }
}

static bool write_items(struct record_writer *writer, GString *out, GError **error)
{
    bool json = writer->form.layout == RECORD_JSON;
    int written = 1;
    if (writer->stage == STAGE_SPILLS)
        return json_write_spill(writer, out, error);
    if (writer->stage == STAGE_NAMES)
        (json ? json_write_name : csv_write_name)(writer, out);
    else if (writer->stage == STAGE_TIMES)
        json_write_time(writer, out);
    else if (json)
        written = json_write_cells(writer, out, error);
    else
        csv_write_cell(writer, out);
    writer->item += written;
    return written > 0;
}

/* A call fills at most one part, so that its caller soon has a say again. */
bool record_writer_next(struct record_writer *writer, GString *out, GError **error)
{
    size_t enough = out->len + PIECE_BYTES;
    if (!record_writer_prepare(writer, error))
        return false;
    while (writer->stage != STAGE_ENDED && out->len < enough) {
        if (writer->item == items_of_stage(writer)) {
            writer->stage++;
            writer->item = 0;
        } else if (writer->stage == STAGE_CELLS && !has_cells(writer)) {
            break;
        } else if (!write_items(writer, out, error)) {
            return false;
        }
    }
    return true;
}

double record_writer_progress(const struct record_writer *writer)
{
    return (double)writer->filled / (double)writer->grid->rows;
}
