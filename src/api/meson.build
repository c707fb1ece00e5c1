library_sources += files(
  'alerts.c',
  'bodies.c', 'corrections.c',
  'call.c', 'estimate.c', 'graphs.c', 'history.c', 'ingest.c', 'network.c', 'next.c', 'readings.c',
  'reading_lists.c', 'plan.c', 'routes.c', 'sessions.c',
)
