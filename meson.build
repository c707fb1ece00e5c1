project('sonde', 'c',
  version: '0.2.0',
  meson_version: '>=1.0',
  default_options: ['c_std=c11', 'buildtype=debugoptimized', 'optimization=3', 'warning_level=2', 'werror=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE', '-DSONDE_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wvla', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wno-missing-field-initializers',
  '-fno-math-errno', '-ffp-contract=fast', '-fopenmp-simd', '-fstack-protector-strong',
  language: 'c',
)

libraries = [cc.find_library('m'), cc.find_library('csv'), cc.find_library('geotiff'), dependency('threads')]
foreach name : ['gio-2.0', 'jansson', 'openblas', 'lapacke', 'sqlite3', 'libmicrohttpd', 'gnutls', 'zlib', 'libsystemd', 'libcurl', 'libmosquitto', 'proj', 'libtiff-4']
  libraries += dependency(name, include_type: 'system')
endforeach
headers = include_directories('include')

library_sources = []
program_sources = []
subdir('src')

sonde_library = declare_dependency(
  link_with: static_library('sonde', library_sources, include_directories: headers, dependencies: libraries),
  include_directories: headers,
  dependencies: libraries,
)
sonde = executable('sonde', program_sources, dependencies: sonde_library, install: true)

subdir('systemd')
subdir('tests')
