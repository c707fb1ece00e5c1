library_sources += files(
  'copies/archive.c', 'copies/backup.c', 'thinning.c',
  'db.c', 'graphs.c', 'journals.c', 'nodes.c', 'readings.c', 'schema.c', 'sessions.c', 'store.c',
)
library_sources += files('alerts.c', 'amendments.c', 'bands.c', 'jobs.c', 'messages.c', 'quantities.c', 'reserve.c')
library_sources += files('browse/search.c', 'browse/site_plans.c')
library_sources += files('sqlite/log_writes.c', 'sqlite/records.c')
