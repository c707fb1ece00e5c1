library_sources += files(
  'baselines.c', 'descent.c', 'diffusion.c', 'gaps.c', 'generators.c', 'heat.c', 'learn.c',
  'locate.c', 'pairs.c', 'palm.c', 'prepare.c', 'score.c', 'sources.c', 'spectrum.c', 'survey.c',
)
