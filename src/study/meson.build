library_sources += files(
  'books.c', 'experiment.c', 'holding.c', 'recording.c', 'replay.c', 'ways.c',
)
