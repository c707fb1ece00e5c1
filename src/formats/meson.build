library_sources += files(
  'text/calendar.c', 'text/node_names.c', 'text/number.c', 'text/text.c', 'text/timestamp.c',
  'text/json_text.c',
  'sheet/cell_number.c', 'sheet/cell_time.c', 'table/layout.c', 'table/matrix.c', 'table/reader.c',
  'sheet/sheet.c', 'table/write_csv.c',
  'graph/draft.c', 'graph/graph_file.c', 'graph/graph_json.c', 'graph/node_list.c', 'graph/read_adjacency.c',
  'graph/read_geojson.c', 'graph/read_graph_table.c', 'graph/read_graphml.c', 'graph/read_matrix_market.c',
  'graph/read_node_link.c', 'graph/write_graphml.c', 'graph/write_json.c',
  'feed/feed.c', 'feed/line_protocol.c', 'feed/mapping.c', 'feed/meaning.c', 'feed/payload.c',
  'feed/reader.c', 'feed/senml.c', 'feed/survey.c', 'feed/webhook.c',
)
