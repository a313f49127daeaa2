table_sources += files('kernels.c')
cpu_sources += files(
  'cpu/label-map.c',
  'cpu/measure.c',
  'cpu/scores.c',
  'cpu/summary.c',
  'cpu/vectors.c',
)
cuda_sources += files(
  'cuda/label-map.cu',
  'cuda/measure.cu',
  'cuda/scores.cu',
  'cuda/summary.cu',
  'cuda/vectors.cu',
)
exact_cpu_sources += files('cpu/thickness.c')
exact_cuda_sources += files('cuda/thickness.cu')
