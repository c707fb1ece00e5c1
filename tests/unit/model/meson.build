unit_tests = ['graph', 'paper', 'engine', 'tracking', 'outliers', 'intervals', 'promise', 'picks', 'checkpoints', 'batches', 'scale']
unit_support = files('support.c')
