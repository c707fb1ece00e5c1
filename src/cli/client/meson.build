program_sources += files(
  'client.c',
  'commands.c',
  'graph.c',
  'inputs.c',
)
