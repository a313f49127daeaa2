cpu_deps = [dependency('openmp'), dependency('fftw3f'), dependency('threads'), cc.find_library('m'),
  cc.find_library('dl')]
vector_args = ['-fno-math-errno', '-fno-trapping-math', '-Wno-psabi']
# Checks of pointer arithmetic keep pixel loops from vectorising, and a bad access is caught anyway.
if get_option('b_sanitize') == 'address,undefined'
  vector_args += ['-O2', '-fno-sanitize=alignment,null,object-size,pointer-overflow']
endif

table_sources = []
cpu_sources = []
cuda_sources = []
exact_cpu_sources = []
exact_cuda_sources = []
foreach family : [
  'runtime', 'point', 'filter', 'geometry', 'measure', 'segment', 'detect', 'tomography',
  'simulation', 'render',
]
  subdir(family)
endforeach

nvcc = find_program('nvcc', required: get_option('cuda'))
has_cuda = nvcc.found()
if has_cuda
  subdir('runtime/cuda')
else
  cuda_objects = files('runtime/no-cuda.c')
  cuda_deps = []
endif

kernels_dep = declare_dependency(
  link_with: static_library('kernels', cpu_sources, cuda_objects, median_networks,
    c_args: vector_args + '-ffp-contract=fast',
    link_with: host_memory,
    link_whole: [
      static_library('cpu-exact', exact_cpu_sources,
        c_args: vector_args + '-ffp-contract=off',
        include_directories: root_include,
        dependencies: cpu_deps,
      ),
      static_library('kernel-tables', table_sources,
        c_args: has_cuda ? '-DSL_HAS_CUDA' : [],
        include_directories: root_include,
      ),
    ],
    include_directories: root_include,
    dependencies: cpu_deps + cuda_deps,
  ),
  include_directories: root_include,
)
