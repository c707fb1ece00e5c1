unit_tests = ['memory', 'store', 'runtime']
unit_support = files('scratch.c')
