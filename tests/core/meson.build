core_test_dep = declare_dependency(
  link_with: static_library('core-test-support', 'fixtures.c', dependencies: test_support_dep),
  dependencies: test_support_dep,
)

foreach name : ['operations', 'engine', 'preview', 'scrolling', 'worker']
  test('core-' + name,
    executable('test-' + name, 'test-' + name + '.c', dependencies: core_test_dep),
    suite: 'core', env: test_env, protocol: 'tap', timeout: 300)
endforeach
