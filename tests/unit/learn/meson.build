unit_tests = ['numerics', 'planted']
