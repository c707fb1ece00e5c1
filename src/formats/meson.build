library_sources += files('calendar.c', 'graph_json.c', 'number.c', 'text.c', 'timestamp.c')
