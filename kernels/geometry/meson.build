table_sources += files('kernels.c')
cpu_sources += files(
  'cpu/alignment.c',
  'cpu/polar.c',
  'cpu/resample.c',
  'cpu/resize.c',
)
cuda_sources += files(
  'cuda/alignment.cu',
  'cuda/polar.cu',
  'cuda/resample.cu',
  'cuda/resize.cu',
)
