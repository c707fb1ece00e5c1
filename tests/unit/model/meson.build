unit_tests = ['graph', 'paper', 'engine', 'tracking', 'guard', 'picks', 'checkpoints', 'scale']
unit_support = files('support.c')
