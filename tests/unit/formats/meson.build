unit_tests = ['scalars', 'tables', 'exports', 'graph_files', 'feeds', 'mutations']
unit_support = files('../../fuzz/properties.c')
