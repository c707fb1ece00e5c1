unit_tests = ['graph', 'paper', 'engine', 'tracking', 'outliers', 'intervals', 'promise', 'picks', 'checkpoints', 'batches', 'scale', 'smoothing', 'silence']
unit_support = files('support.c')
