library_sources += files(
  'export_readings.c',
  'exports.c',
  'feeds.c',
  'graph_body.c',
  'routes.c',
  'trial.c',
)
