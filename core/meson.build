glib_deps = [
  dependency('glib-2.0', version: '>= 2.74'),
  dependency('gio-2.0'),
  dependency('cairo'),
  dependency('json-glib-1.0'),
  cc.find_library('m'),
]

subdir('data')
subdir('io')

core_sources = []
subdir('engine')
subdir('ops')
subdir('recipe')
subdir('stream')
subdir('view')
subdir('figure')
subdir('export')
subdir('jobs')
subdir('session')

core_dep = declare_dependency(
  link_with: static_library('core', core_sources,
    c_args: '-fopenmp-simd',
    link_whole: formula_library,
    dependencies: [io_dep, kernels_dep]),
  dependencies: [io_dep, kernels_dep],
)
