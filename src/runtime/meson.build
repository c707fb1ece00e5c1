library_sources += files(
  'alarms.c', 'listeners.c',
  'background.c', 'commits.c', 'errands.c', 'lock.c', 'mailbox.c', 'registry.c', 'reply_cache.c', 'runtime.c', 'timers.c',
  'worker.c', 'learning/jobs.c', 'learning/rows.c', 'learning/sources.c', 'learning/work.c',
)
