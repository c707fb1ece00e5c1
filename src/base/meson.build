library_sources += files(
  'error.c', 'files.c', 'headroom.c', 'log.c', 'memory.c', 'random.c', 'switch.c',
)
