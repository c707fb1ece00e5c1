unit_tests = ['commands']
