program_sources += files(
  'bridge.c',
  'commands.c',
  'connection.c',
  'create.c',
  'export.c',
  'gateway.c',
  'graph.c',
  'import.c',
  'inputs.c',
  'measure.c',
  'preview.c',
  'sessions.c',
)
