library_sources += files('routes.c')
