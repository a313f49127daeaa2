if not has_gui
  subdir_done()
endif

# The longest come first, so that the last to end is a short one. Each has a display of its own, and
# none judges elapsed time, so they may share the machine.
ui_suites = [
  'slow',
  'screens',
  'drag',
  'steps',
  'soak',
  'publish',
  'jobs',
  'explain',
  'paint',
  'marks',
  'volume',
  'batch',
  'changing',
  'compare',
  'display',
  'history',
  'input',
  'keyboard',
  'masks',
  'measuring',
  'opening',
  'scan',
  'simulation',
  'sweep',
  'table',
  'teaching',
  'track',
  'window',
  'workspace',
]

ui_test_sources = ['audit.c', 'driver.c', 'gestures.c', 'images.c', 'main.c', 'pointer.c']
foreach name : ui_suites
  ui_test_sources += 'test-' + name + '.c'
endforeach
ui_test_program = executable('test-ui', ui_test_sources,
  dependencies: [window_dep, test_support_dep, io_libraries])

with_display = find_program('../tools/with-display')
foreach name : ui_suites
  foreach variant : name == 'screens' ? ['', '--german'] : ['']
    test('ui-' + name + variant, with_display,
      args: [ui_test_program, name] + (variant == '' ? [] : [variant]),
      depends: [cli_program, window_program, catalogues],
      env: test_env,
      protocol: 'tap',
      suite: variant == '' ? 'ui' : ['ui', 'german'],
      timeout: 600,
    )
  endforeach
endforeach
