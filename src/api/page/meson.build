library_sources += files('routes.c', 'site_plan.c')

library_sources += custom_target('page',
  output: 'files.c',
  depfile: 'files.d',
  command: [find_program(meson.project_source_root() / 'scripts/bundle_page.py'),
    meson.project_source_root() / 'www', '@OUTPUT@', '@DEPFILE@'],
)
