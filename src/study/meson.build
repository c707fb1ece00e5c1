library_sources += files('experiment.c', 'replay.c')
