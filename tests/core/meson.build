core_test_dep = declare_dependency(
  link_with: static_library('core-test-support', 'compare.c', 'fixtures.c',
    dependencies: test_support_dep),
  dependencies: test_support_dep,
)

foreach name : ['comparison', 'operations', 'engine', 'preview', 'scrolling', 'search',
  'validity', 'volume', 'worker', 'workspace']
  test('core-' + name,
    executable('test-' + name, 'test-' + name + '.c', dependencies: core_test_dep),
    suite: 'core', env: test_env, protocol: 'tap', timeout: 900)
endforeach

# The linker sends these functions' callers to the test's own __wrap_ versions.
wrapping_tests = {
  'growth': ['aligned_alloc', 'g_array_append_vals', 'g_array_set_size', 'g_malloc', 'g_malloc0',
    'g_malloc0_n', 'g_malloc_n', 'g_memdup2', 'g_string_append', 'g_try_malloc0_n',
    'g_try_malloc_n', 'g_try_realloc_n', 'sl_box_equal', 'sl_box_overlaps'],
  'gpu-faults': ['sl_cuda_open'],
  'memory-faults': ['aligned_alloc', 'calloc', 'malloc', 'g_try_malloc', 'g_try_malloc0',
    'g_try_malloc_n', 'g_try_malloc0_n', 'g_try_realloc_n'],
}
foreach name, functions : wrapping_tests
  test('core-' + name,
    executable('test-' + name, 'test-' + name + '.c', dependencies: core_test_dep,
      link_args: '-Wl,--wrap=' + ',--wrap='.join(functions)),
    suite: 'core', env: test_env, protocol: 'tap', timeout: 900)
endforeach
