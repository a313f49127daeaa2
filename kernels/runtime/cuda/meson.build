# Meson's own CUDA language tracks no headers, so nvcc runs through a generator with a depfile.
architectures = get_option('gpu_architectures')
nvcc_args = [
  '-std=c++20', '-O3', '-lineinfo', '-I@SOURCE_ROOT@', '-I.',
  '-Xcompiler=-fPIC,-fopenmp,-fno-exceptions,-Wall,-Wextra,-Wshadow,-Wno-missing-field-initializers',
  '-gencode=arch=compute_@0@,code=compute_@0@'.format(architectures[-1]),
]
foreach architecture : architectures
  nvcc_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(architecture)
endforeach
if get_option('werror')
  nvcc_args += ['-Werror=all-warnings', '-Xcompiler=-Werror']
endif

# Meson puts ccache before the C compiler by itself.
ccache = find_program('ccache', required: false)
compiling = {
  'output': '@PLAINNAME@.o',
  'depfile': '@PLAINNAME@.d',
  'arguments': (ccache.found() ? [nvcc.full_path()] : []) + nvcc_args +
    ['@EXTRA_ARGS@', '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
}
compile_cuda = generator(ccache.found() ? ccache : nvcc,
  depends: median_networks, kwargs: compiling)

cuda_objects = [
  compile_cuda.process(cuda_sources),
  compile_cuda.process(exact_cuda_sources, extra_args: '--fmad=false'),
]

# The static runtime lets the program start without a driver. cuFFT is loaded at run time.
fs = import('fs')
toolkit = fs.parent(fs.parent(run_command('realpath', nvcc.full_path(), check: true).stdout().strip()))
cuda_deps = [
  cc.find_library('cudart_static', dirs: [toolkit / 'lib64', toolkit / 'lib']),
  declare_dependency(link_args: ['-lstdc++', '-ldl', '-lrt']),
]
