library_sources += files(
  'baselines.c', 'chebyshev.c', 'descent.c', 'expansion.c', 'gaps.c', 'generators.c', 'heat.c',
  'learn.c', 'monitor.c', 'pairs.c', 'palm.c', 'panels.c', 'prepare.c', 'score.c', 'sources.c',
  'spectrum.c',
  'locate/diffusion.c', 'locate/event.c', 'locate/front.c', 'locate/locate.c', 'locate/rivals.c',
  'locate/survey.c', 'locate/sweep.c',
)
