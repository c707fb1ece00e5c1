foreach module : [
  'base', 'linalg', 'graph', 'model', 'learn', 'study', 'formats', 'store', 'service', 'http',
  'api', 'api/exchange', 'api/admin', 'api/learning', 'api/page',
  'cli', 'cli/server', 'cli/admin', 'cli/client', 'cli/analysis',
]
  subdir(module)
endforeach
