library_sources += files('error.c', 'files.c', 'log.c', 'random.c', 'switch.c')
