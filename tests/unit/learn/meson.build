unit_tests = ['numerics', 'planted']
unit_support = files('graphs.c')
