library_sources += files(
  'background.c', 'lock.c', 'mailbox.c', 'registry.c', 'reply_cache.c', 'runtime.c', 'timers.c',
  'worker.c', 'learning/jobs.c', 'learning/rows.c', 'learning/sources.c', 'learning/work.c',
)
