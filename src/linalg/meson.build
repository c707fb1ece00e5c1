library_sources += files('dense.c', 'symmetry.c')
