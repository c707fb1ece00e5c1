foreach module : [
  'base', 'linalg', 'graph', 'model', 'learn', 'study', 'formats', 'store', 'session', 'runtime',
  'record', 'http', 'api', 'api/exchange', 'api/admin', 'api/learning', 'api/page', 'api/space',
  'client', 'bridge',
  'cli', 'cli/server', 'cli/admin', 'cli/client', 'cli/analysis',
]
  subdir(module)
endforeach
