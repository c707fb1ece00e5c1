unit_tests = ['store', 'runtime']
unit_support = files('scratch.c')
