library_sources += files(
  'text/calendar.c', 'text/node_names.c', 'text/number.c', 'text/text.c', 'text/timestamp.c',
  'text/causes.c', 'text/json_text.c',
  'sheet/cell_number.c', 'sheet/cell_time.c', 'sheet/heading.c', 'sheet/places.c', 'sheet/sheet.c',
  'sheet/zones.c',
  'table/account.c', 'table/choosing.c', 'table/clashes.c', 'table/header.c', 'table/matrix.c',
  'table/options.c', 'table/quantities.c', 'table/reader.c', 'table/roles.c', 'table/row_time.c',
  'table/survey.c', 'table/times.c', 'table/walk.c', 'table/wide.c', 'table/write_csv.c',
  'graph/draft.c', 'graph/graph_file.c', 'graph/graph_json.c', 'graph/node_list.c', 'graph/read_adjacency.c',
  'graph/read_geojson.c', 'graph/read_graph_table.c', 'graph/read_graphml.c', 'graph/read_matrix_market.c',
  'graph/read_node_link.c', 'graph/read_node_table.c', 'graph/read_readings.c',
  'graph/write_graphml.c', 'graph/write_json.c',
  'feed/envelope.c',
  'feed/feed.c', 'feed/line_protocol.c', 'feed/mapping.c', 'feed/meaning.c', 'feed/payload.c',
  'feed/reader.c', 'feed/senml.c', 'feed/survey.c', 'feed/webhook.c',
)
library_sources += files('raster/grid.c', 'raster/write_geotiff.c')
