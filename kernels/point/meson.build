table_sources += files('kernels.c')
cpu_sources += files(
  'cpu/balance.c',
  'cpu/contrast.c',
  'cpu/expression.c',
  'cpu/pixels.c',
  'cpu/poisson.c',
  'cpu/stains.c',
  'cpu/validity.c',
)
cuda_sources += files(
  'cuda/balance.cu',
  'cuda/contrast.cu',
  'cuda/expression.cu',
  'cuda/pixels.cu',
  'cuda/poisson.cu',
  'cuda/stains.cu',
  'cuda/validity.cu',
)
