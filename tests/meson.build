# Each folder lists its test programs; a program is one file of GLib test cases.
foreach area : ['model', 'learn', 'formats', 'daemon', 'http', 'bridge']
  unit_tests = []
  unit_support = []
  subdir('unit' / area)
  foreach name : unit_tests
    program = executable('test_@0@_@1@'.format(area, name), 'unit' / area / name + '.c', unit_support,
      dependencies: sonde_library, build_by_default: false)
    test(name, program, suite: area, protocol: 'tap', timeout: 600,
      env: {'G_TEST_SRCDIR': meson.current_source_dir(), 'OPENBLAS_NUM_THREADS': '1'})
  endforeach
endforeach
