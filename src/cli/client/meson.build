program_sources += files('commands.c')
