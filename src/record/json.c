/* Each member has all the rows, and a part gives a few rows of all the members. So the means go out
 * as they come, and the others wait in files that have no name. */
#include "forms.h"

#include "sonde/base/files.h"
#include "sonde/formats/json_text.h"
#include "sonde/formats/number.h"

#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

static bool fail_to_spill(GError **error)
{
    return fail(error, SONDE_ERROR_UNAVAILABLE,
                "the record cannot be kept on disk: %s; as CSV it needs no room there",
                g_strerror(errno));
}

bool json_open_spills(struct record_writer *writer, GError **error)
{
    enum { BYTES_A_CELL = 40, TIMES_OVER = 8 }; /* so that several together leave half the disk */
    double bytes = (double)writer->grid->rows * writer->grid->node_count * BYTES_A_CELL;
    struct statvfs disk;
    if (statvfs(writer->form.spill_directory, &disk) == 0 &&
        (double)disk.f_bavail * (double)disk.f_frsize < TIMES_OVER * bytes) {
        errno = ENOSPC;
        return fail_to_spill(error);
    }
    for (int member = 1; member < JSON_MEMBERS; member++) {
        int fd = file_open_unnamed(writer->form.spill_directory);
        if (fd >= 0 && !(writer->spill[member] = fdopen(fd, "w+")))
            close(fd);
        if (!writer->spill[member])
            return fail_to_spill(error);
    }
    return true;
}

/* json_text.h sees that a comma is due by the text before, which a new piece lacks. */
static void separate(GString *out, int64_t item)
{
    if (item > 0)
        g_string_append_c(out, ',');
}

void json_write_name(struct record_writer *writer, GString *out)
{
    const struct grid *grid = writer->grid;
    if (writer->item == 0) {
        g_string_append_c(out, '{');
        if (writer->sources->quantity)
            text_string(out, "quantity", writer->sources->quantity);
        if (writer->sources->unit)
            text_string(out, "unit", writer->sources->unit);
        text_flag(out, "warming_up", writer->sources->warming_up);
        text_number(out, "step", grid->step);
        text_open(out, "ids", '[');
    }
    text_string(g_string_truncate(writer->scratch, 0), NULL,
                grid->graph->nodes[grid->nodes[writer->item]].id);
    separate(out, writer->item);
    g_string_append(out, writer->scratch->str);
    if (writer->item + 1 == grid->node_count)
        g_string_append(out, "],\"times\":[");
}

void json_write_time(struct record_writer *writer, GString *out)
{
    text_time(g_string_truncate(writer->scratch, 0), NULL, grid_time(writer->grid, writer->item));
    separate(out, writer->item);
    g_string_append(out, writer->scratch->str);
}

static void write_member(const struct record_writer *writer, enum cell_column member, int count,
                         GString *out)
{
    int width = writer->grid->node_count, place = (int)(writer->item % width);
    size_t cell = writer->item - writer->parts->first * width;
    for (int k = 0; k < count; k++, place = place + 1 < width ? place + 1 : 0) {
        if (writer->item + k == 0)
            g_string_append_printf(out, "],\"%s\":[[", cell_column_names[member]);
        else
            g_string_append(out, place ? "," : ",[");
        double number = part_number(writer->parts, member, cell + k);
        if (member == CELL_MEASURED)
            g_string_append(out, number > 0 ? "true" : "false");
        else
            number_append(out, number);
        if (place + 1 == width)
            g_string_append_c(out, ']');
    }
}

int json_write_cells(struct record_writer *writer, GString *out, GError **error)
{
    enum { AT_ONCE = 4096 };
    int count = (int)MIN(AT_ONCE, writer->filled * writer->grid->node_count - writer->item);
    write_member(writer, CELL_MEAN, count, out);
    for (int member = 1; member < JSON_MEMBERS; member++) {
        GString *text = g_string_truncate(writer->scratch, 0);
        write_member(writer, member, count, text);
        if (fwrite(text->str, 1, text->len, writer->spill[member]) < text->len)
            return fail_to_spill(error);
    }
    bool last = writer->item + count == writer->grid->rows * writer->grid->node_count;
    for (int member = 1; last && member < JSON_MEMBERS; member++)
        if (fseek(writer->spill[member], 0, SEEK_SET) != 0)
            return fail_to_spill(error);
    return count;
}

bool json_write_spill(struct record_writer *writer, GString *out, GError **error)
{
    FILE **spill = &writer->spill[writer->item + 1];
    size_t before = out->len;
    g_string_set_size(out, before + PIECE_BYTES);
    size_t got = fread(out->str + before, 1, PIECE_BYTES, *spill);
    g_string_truncate(out, before + got);
    if (ferror(*spill))
        return fail_to_spill(error);
    if (got == PIECE_BYTES)
        return true;
    fclose(g_steal_pointer(spill));
    if (++writer->item + 1 == JSON_MEMBERS)
        g_string_append(out, "]}");
    return true;
}
