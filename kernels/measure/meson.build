table_sources += files('kernels.c')
cpu_sources += files(
  'cpu/measure.c',
  'cpu/scores.c',
  'cpu/summary.c',
  'cpu/vectors.c',
)
cuda_sources += files(
  'cuda/measure.cu',
  'cuda/scores.cu',
  'cuda/summary.cu',
  'cuda/vectors.cu',
)
