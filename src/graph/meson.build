library_sources += files('builder.c', 'graph.c', 'kdtree.c', 'paths.c')
