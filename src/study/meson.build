library_sources += files('experiment.c', 'recording.c', 'replay.c')
