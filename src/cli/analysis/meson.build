program_sources += files(
  'arguments.c', 'chart.c', 'commands.c', 'fill.c', 'fitting.c',
  'learn.c', 'locate.c', 'replay.c', 'savings.c',
  'simulate.c', 'work.c',
)
