kernel_families = [
  'alignment', 'circles', 'classes', 'cleaning', 'cone', 'device', 'edges', 'filter', 'hough',
  'measuring',
  'mixture', 'objects', 'pixels', 'polar', 'projection', 'radon', 'rays', 'resize', 'shapes', 'sinogram',
  'simulation', 'solver',
]

kernel_test_sources = ['trial.c', 'volumes.c']
foreach family : kernel_families
  kernel_test_sources += 'test-@0@.c'.format(family)
endforeach

test_kernels = executable('test-kernels', kernel_test_sources,
  dependencies: [kernels_dep, dependency('glib-2.0'), cc.find_library('m')],
)

foreach family : kernel_families
  test(family, test_kernels,
    args: ['--tap', '-r', '/' + family],
    env: test_env,
    protocol: 'tap',
    suite: 'kernels',
    timeout: 900,
  )
endforeach
