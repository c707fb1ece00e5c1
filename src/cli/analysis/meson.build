program_sources += files(
  'chart.c', 'commands.c', 'learn.c', 'locate.c', 'replay.c', 'savings.c', 'simulate.c', 'work.c',
)
