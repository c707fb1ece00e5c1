unit_tests = ['store', 'service']
unit_support = files('scratch.c')
