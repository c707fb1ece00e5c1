library_sources += files('error.c', 'random.c')
