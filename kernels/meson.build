cpu_deps = [dependency('openmp'), dependency('fftw3f'), dependency('threads'), cc.find_library('m'),
  cc.find_library('dl')]
vector_args = ['-fno-math-errno', '-fno-trapping-math', '-Wno-psabi']

# These round exactly as written: fusing a product into a sum would move Hough votes and circles.
cpu_exact = static_library('cpu-exact', 'cpu/circle-fit.c', 'cpu/edges.c', 'cpu/hough.c',
  c_args: vector_args + '-ffp-contract=off',
  include_directories: root_include,
  dependencies: cpu_deps,
)

median_networks = custom_target(
  command: executable('write-median-networks', 'write-median-networks.c', 'median-network.c',
    include_directories: root_include,
    native: true,
  ),
  output: 'median-networks.h',
  capture: true,
)

nvcc = find_program('nvcc', required: get_option('cuda'))
has_cuda = nvcc.found()
if has_cuda
  subdir('cuda')
else
  cuda_sources = files('no-cuda.c')
  cuda_deps = []
endif

kernels_dep = declare_dependency(
  link_with: static_library('kernels',
    'device.c',
    'gridding.c',
    'lattice.c',
    'log-polar.c',
    'median-network.c',
    'plan.c',
    'cpu/circle-choice.c',
    'cpu/circles.c',
    'cpu/deconvolution.c',
    'cpu/cfar.c',
    'cpu/contrast.c',
    'cpu/balance.c',
    'cpu/boxes.c',
    'cpu/device.c',
    'cpu/distance.c',
    'cpu/expression.c',
    'cpu/fft.c',
    'cpu/filter.c',
    'cpu/filter-fft.c',
    'cpu/filter-volume.c',
    'cpu/fourier.c',
    'cpu/gridding.c',
    'cpu/labels.c',
    'cpu/log-polar.c',
    'cpu/maxima.c',
    'cpu/measure.c',
    'cpu/median.c',
    'cpu/median-compiled.c',
    'cpu/median-interpreted.c',
    'cpu/median-ranks.c',
    'cpu/memory.c',
    'cpu/mixture.c',
    'cpu/morphology.c',
    'cpu/outliers.c',
    'cpu/paganin.c',
    'cpu/pixels.c',
    'cpu/polar.c',
    'cpu/poisson.c',
    'cpu/projection.c',
    'cpu/render.c',
    'cpu/resample.c',
    'cpu/resize.c',
    'cpu/scan.c',
    'cpu/scores.c',
    'cpu/vectors.c',
    'cpu/sinogram.c',
    'cpu/sort.c',
    'cpu/stripes.c',
    'cpu/summary.c',
    'cpu/watershed.c',
    cuda_sources,
    median_networks,
    c_args: vector_args + '-ffp-contract=fast',
    link_whole: cpu_exact,
    include_directories: root_include,
    dependencies: cpu_deps + cuda_deps,
  ),
  include_directories: root_include,
)
