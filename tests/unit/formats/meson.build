unit_tests = ['scalars', 'tables', 'graph_files', 'feeds', 'mutations']
unit_support = files('../../fuzz/properties.c')
