library_sources += files(
  'amend.c', 'belief.c', 'commit.c', 'duplicates.c', 'estimate.c', 'fields.c', 'gateways.c',
  'ingest.c', 'intake.c', 'leases.c',
  'life.c', 'next.c', 'nodes.c', 'queue.c', 'replies.c', 'service.c', 'settings.c',
)
library_sources += files('job_rows.c', 'jobs.c', 'lesson.c', 'sources.c')
