library_sources += files('error.c', 'log.c', 'random.c')
