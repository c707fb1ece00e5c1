library_sources += files('inquiry.c', 'placement.c', 'points.c', 'raster.c', 'routes.c')
