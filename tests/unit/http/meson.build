unit_tests = ['server']
