if not has_gui
  subdir_done()
endif

test('ui-track', executable('test-track', 'test-track.c', dependencies: window_dep),
  suite: 'ui', env: test_env, protocol: 'tap')

driver_dep = declare_dependency(
  link_with: static_library('window-driver', 'audit.c', 'driver.c', 'gestures.c', 'images.c', 'pointer.c',
    dependencies: [window_dep, test_support_dep]),
  dependencies: [window_dep, test_support_dep, io_libraries],
)

# Whether a test may share the machine: the others time the main loop or the pointer.
window_tests = {
  'batch': true,
  'changing': true,
  'compare': true,
  'display': true,
  'drag': false,
  'explain': true,
  'history': true,
  'jobs': true,
  'keyboard': true,
  'masks': true,
  'opening': true,
  'publish': true,
  'scan': true,
  'screens': true,
  'slow': false,
  'soak': true,
  'steps': true,
  'sweep': true,
  'table': true,
  'window': true,
  'workspace': true,
}

foreach name, is_parallel : window_tests
  program = executable('test-' + name, 'test-' + name + '.c', dependencies: driver_dep)
  foreach variant : name == 'screens' ? ['', '--german'] : ['']
    test('ui-' + name + variant, find_program('../tools/with-display'),
      args: [program] + (variant == '' ? [] : [variant]),
      depends: [cli_program, window_program, catalogues],
      env: test_env,
      is_parallel: is_parallel,
      protocol: 'tap',
      suite: 'ui',
      timeout: 600,
    )
  endforeach
endforeach
