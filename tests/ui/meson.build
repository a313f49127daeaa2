if not has_gui
  subdir_done()
endif

# Whether a suite may share the machine: the others time the main loop or the pointer.
ui_suites = {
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
  'track': true,
  'window': true,
  'workspace': true,
}

ui_test_sources = ['audit.c', 'driver.c', 'gestures.c', 'images.c', 'main.c', 'pointer.c']
foreach name : ui_suites.keys()
  ui_test_sources += 'test-' + name + '.c'
endforeach
ui_test_program = executable('test-ui', ui_test_sources,
  dependencies: [window_dep, test_support_dep, io_libraries])

with_display = find_program('../tools/with-display')
foreach name, is_parallel : ui_suites
  foreach variant : name == 'screens' ? ['', '--german'] : ['']
    test('ui-' + name + variant, with_display,
      args: [ui_test_program, name] + (variant == '' ? [] : [variant]),
      depends: [cli_program, window_program, catalogues],
      env: test_env,
      is_parallel: is_parallel,
      protocol: 'tap',
      suite: 'ui',
      timeout: 600,
    )
  endforeach
endforeach
