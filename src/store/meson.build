library_sources += files(
  'db.c', 'graphs.c', 'journals.c', 'nodes.c', 'readings.c', 'schema.c', 'sessions.c', 'store.c',
)
