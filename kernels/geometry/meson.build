table_sources += files('kernels.c')
cpu_sources += files(
  'cpu/polar.c',
  'cpu/resample.c',
  'cpu/resize.c',
)
cuda_sources += files(
  'cuda/polar.cu',
  'cuda/resample.cu',
  'cuda/resize.cu',
)
