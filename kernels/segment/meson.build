table_sources += files('kernels.c')
cpu_sources += files(
  'cpu/classes.c',
  'cpu/distance.c',
  'cpu/labels.c',
  'cpu/mixture.c',
  'cpu/samples.c',
  'cpu/watershed.c',
)
cuda_sources += files(
  'cuda/classes.cu',
  'cuda/distance.cu',
  'cuda/labels.cu',
  'cuda/mixture-batches.cu',
  'cuda/mixture-moments.cu',
  'cuda/mixture.cu',
  'cuda/samples.cu',
  'cuda/watershed.cu',
)
