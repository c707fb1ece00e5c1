program_sources += files('client.c', 'commands.c')
