program_sources += files(
  'archive.c', 'backup.c', 'commands.c', 'config.c', 'move.c', 'proxy.c', 'rebalance.c', 'token.c',
)
