library_sources += files('cadence.c', 'csv.c', 'grid.c', 'json.c', 'part.c', 'writer.c')
