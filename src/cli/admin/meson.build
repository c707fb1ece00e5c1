program_sources += files('commands.c', 'config.c', 'token.c')
