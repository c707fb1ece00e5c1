/* How each form writes a record's items. */
#pragma once

#include "state.h"

/* Name `item` of node_count * count. */
void csv_write_name(struct record_writer *writer, GString *out);
/* Cell `item` of the grid, for each source. */
void csv_write_cell(struct record_writer *writer, GString *out);

bool json_open_spills(struct record_writer *writer, GError **error);
void json_write_name(struct record_writer *writer, GString *out);
void json_write_time(struct record_writer *writer, GString *out);
/* The next cells of the part, of which it says how many; 0 with an error. */
int json_write_cells(struct record_writer *writer, GString *out, GError **error);
/* A piece of member `item`, and moves on at its end. */
bool json_write_spill(struct record_writer *writer, GString *out, GError **error);
