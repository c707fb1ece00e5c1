program_sources += files(
  'client.c',
  'commands.c',
  'create.c',
  'export.c',
  'gateway.c',
  'graph.c',
  'import.c',
  'inputs.c',
  'measure.c',
  'sessions.c',
  'spool.c',
)
