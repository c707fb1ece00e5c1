library_sources += files(
  'choice.c',
  'commands.c',
  'export_readings.c',
  'export_record.c',
  'exports.c',
  'feeds.c',
  'graph_body.c',
  'influx.c',
  'routes.c',
  'trial.c',
)
