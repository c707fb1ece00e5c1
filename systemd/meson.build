# Everything that is installed beside the program.

prefix = get_option('prefix')
units = prefix / 'lib/systemd/system'
settings = prefix / get_option('sysconfdir') / 'sonde'

hardening = import('fs').read('hardening.conf')
sandbox = import('fs').read('sandbox.conf').replace('@settings@', settings) + hardening
foreach unit : ['sonde.service', 'sonde-backup.service', 'sonde-bridge@.service']
  configure_file(input: unit + '.in', output: unit, install_dir: units, configuration: {
    'bindir': prefix / get_option('bindir'), 'settings': settings, 'sandbox': sandbox,
    'hardening': hardening})
endforeach
install_data('sonde.socket', 'sonde-backup.timer', install_dir: units)
install_data('sysusers.conf', rename: 'sonde.conf', install_dir: prefix / 'lib/sysusers.d')

# Installing again must not undo the operator's settings.
meson.add_install_script('sh', '-c',
  'mkdir -p "$DESTDIR$2/bridge" && { [ -e "$DESTDIR$2/sonde.conf" ] || install -m 644 "$1" "$DESTDIR$2"; }',
  'install-settings', meson.current_source_dir() / 'sonde.conf', settings)

meson.add_install_script('../scripts/write_man_page.py', sonde.full_path(),
  files('../docs/sonde.1.in'),
  get_option('mandir') / 'man1/sonde.1')
install_subdir('../docs', strip_directory: true, exclude_files: ['sonde.1.in'],
  install_dir: get_option('datadir') / 'doc/sonde')
install_data('../www/vendor/LICENSES.txt', rename: 'dashboard-licenses.txt',
  install_dir: get_option('datadir') / 'doc/sonde')

# Installed, these two lie beside the pages that they link to.
foreach page : ['README.md', 'CHANGELOG.md']
  configure_file(input: '..' / page, output: page, command: ['sed', 's|](docs/|](|g', '@INPUT@'],
    capture: true, install_dir: get_option('datadir') / 'doc/sonde')
endforeach
