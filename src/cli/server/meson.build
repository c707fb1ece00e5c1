program_sources += files('commands.c', 'demo.c', 'serve.c', 'vineyard.c')
