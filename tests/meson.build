test_env = environment({
  'OMP_WAIT_POLICY': 'passive', # spinning threads would starve the tests that run beside them
  'G_TEST_SRCDIR': meson.current_source_dir(),
  'G_TEST_BUILDDIR': meson.current_build_dir(),
})

test_support_dep = declare_dependency(
  link_with: static_library('test-support', 'support/support.c', dependencies: core_dep),
  dependencies: core_dep,
)

subdir('kernels')
subdir('io')
subdir('core')
subdir('cli')
subdir('ui')
