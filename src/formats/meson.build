library_sources += files(
  'calendar.c',
  'cell_number.c',
  'cell_time.c',
  'graph_json.c',
  'node_names.c',
  'number.c',
  'sheet.c',
  'table_layout.c',
  'table_matrix.c',
  'table_reader.c',
  'text.c',
  'timestamp.c',
)
