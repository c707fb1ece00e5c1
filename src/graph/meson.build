library_sources += files('builder.c', 'graph.c', 'kdtree.c', 'moves.c', 'paths.c')
