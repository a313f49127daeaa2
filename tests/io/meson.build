io_test_dep = declare_dependency(
  link_with: static_library('io-test-support', 'files.c', '../support/support.c',
    dependencies: io_dep),
  dependencies: [io_dep, io_libraries],
)

foreach name : [
  'bad-files', 'folders', 'large-files', 'options', 'output', 'public-data', 'regions', 'samples',
  'text', 'writers',
]
  test('io-' + name, executable('test-' + name, 'test-' + name + '.c', dependencies: io_test_dep),
    suite: 'io', env: test_env, protocol: 'tap', timeout: 120)
endforeach

# build-aux/sanitize sets this flag.
fuzz_sources = ['fuzz-containers.c', 'fuzz-flags.c', 'fuzz-parsers.c', 'fuzz-recipes.c']
if get_option('c_args').contains('-fsanitize=fuzzer-no-link')
  executable('fuzz-parsers', fuzz_sources, dependencies: [io_test_dep, core_dep],
    objects: cli_program.extract_objects('options.c', 'picture-flags.c', 'print.c',
      'volume-flags.c'),
    link_args: '-fsanitize=fuzzer')
else
  static_library('fuzz-parsers', fuzz_sources, dependencies: io_test_dep) # so it stays in step
endif
