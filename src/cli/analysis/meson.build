program_sources += files(
  'arguments.c', 'chart.c', 'commands.c', 'fill.c', 'fitting.c', 'learn.c', 'locate.c',
  'simulate.c', 'work.c',
)
subdir('replay')
