library_sources += files('client.c', 'spool.c')
