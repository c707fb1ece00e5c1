program_sources += files('commands.c', 'serve.c')
