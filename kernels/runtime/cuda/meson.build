# Meson's own CUDA language tracks no headers, so nvcc runs through a generator with a depfile.
architectures = get_option('gpu_architectures')
nvcc_args = [
  '-std=c++20', '-O3', '-lineinfo', '-I' + meson.project_source_root(),
  '-I' + meson.project_build_root(),
  '-Xcompiler=-fPIC,-fopenmp,-fno-exceptions,-Wall,-Wextra,-Wshadow,-Wno-missing-field-initializers',
  '-gencode=arch=compute_@0@,code=compute_@0@'.format(architectures[-1]),
]
foreach architecture : architectures
  nvcc_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(architecture)
endforeach
if get_option('werror')
  nvcc_args += ['-Werror=all-warnings', '-Xcompiler=-Werror']
endif

compiling = {
  'output': '@PLAINNAME@.o',
  'depfile': '@PLAINNAME@.d',
  'arguments': nvcc_args + ['@EXTRA_ARGS@', '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
}
compile_cuda = generator(nvcc, depends: median_networks, kwargs: compiling)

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
