program_sources += files('main.c', 'options.c', 'output.c')
