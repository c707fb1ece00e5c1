library_sources += files('builder.c', 'crs.c', 'graph.c', 'kdtree.c', 'moves.c', 'paths.c')
