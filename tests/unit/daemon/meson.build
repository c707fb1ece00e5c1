unit_tests = ['store', 'service']
