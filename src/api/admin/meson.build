library_sources += files('archives.c', 'housekeeping.c', 'metrics.c', 'routes.c', 'tokens.c')

# The bundler lists the folder and its files as dependencies, so a new file is noticed.
library_sources += custom_target('openapi',
  output: 'openapi.c',
  depfile: 'openapi.d',
  command: [find_program(meson.project_source_root() / 'scripts/bundle_openapi.py'),
    meson.project_source_root() / 'openapi', '@OUTPUT@', '@DEPFILE@'],
)
