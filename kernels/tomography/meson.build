table_sources += files('kernels.c')
cpu_sources += files(
  'cpu/flat-field.c',
  'cpu/gridding.c',
  'cpu/log-polar.c',
  'cpu/outliers.c',
  'cpu/paganin.c',
  'cpu/projection.c',
  'cpu/sinogram.c',
  'cpu/sort-columns.c',
  'cpu/stripes.c',
  'gridding.c',
  'lattice.c',
  'log-polar.c',
)
cuda_sources += files(
  'cuda/detector-window.cu',
  'cuda/flat-field.cu',
  'cuda/grid-fft.cu',
  'cuda/gridding.cu',
  'cuda/log-polar.cu',
  'cuda/outliers.cu',
  'cuda/paganin.cu',
  'cuda/projection.cu',
  'cuda/sinogram.cu',
  'cuda/sort-columns.cu',
  'cuda/stripes.cu',
)
