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
compile_cuda = generator(nvcc, kwargs: compiling)

cuda_sources = [
  # Rounds exactly as written, like its counterpart on the CPU.
  compile_cuda.process('edges.cu', extra_args: '--fmad=false'),
  generator(nvcc, depends: median_networks, kwargs: compiling).process('median.cu'),
  compile_cuda.process(
    'circles.cu',
    'copy.cu',
    'deconvolution.cu',
    'cfar.cu',
    'contrast.cu',
    'balance.cu',
    'boxes.cu',
    'device.cu',
    'distance.cu',
    'expression.cu',
    'fft.cu',
    'filter.cu',
    'filter-fft.cu',
    'filter-small.cu',
    'filter-tiles.cu',
    'filter-volume.cu',
    'fourier.cu',
    'grid-fft.cu',
    'gridding.cu',
    'hough.cu',
    'labels.cu',
    'lane.cu',
    'log-polar.cu',
    'maxima.cu',
    'measure.cu',
    'median-ranks.cu',
    'mixture.cu',
    'mixture-batches.cu',
    'mixture-moments.cu',
    'morphology.cu',
    'outliers.cu',
    'paganin.cu',
    'pixels.cu',
    'polar.cu',
    'poisson.cu',
    'projection.cu',
    'render.cu',
    'resample.cu',
    'resize.cu',
    'scan.cu',
    'scores.cu',
    'vectors.cu',
    'sinogram.cu',
    'sort.cu',
    'stripes.cu',
    'sum.cu',
    'summary.cu',
    'watershed.cu',
    'window.cu',
  ),
]

# The static runtime lets the program start without a driver. cuFFT is loaded at run time.
fs = import('fs')
toolkit = fs.parent(fs.parent(run_command('realpath', nvcc.full_path(), check: true).stdout().strip()))
cuda_deps = [
  cc.find_library('cudart_static', dirs: [toolkit / 'lib64', toolkit / 'lib']),
  declare_dependency(link_args: ['-lstdc++', '-ldl', '-lrt']),
]
