cpu_sources += files(
  'cpu/device.c',
  'cpu/fft.c',
  'cpu/memory.c',
  'cpu/sort.c',
  'device.c',
  'plan-cache.c',
)
cuda_sources += files(
  'cuda/copy-stream.cu',
  'cuda/copy.cu',
  'cuda/device.cu',
  'cuda/fft.cu',
  'cuda/sum.cu',
)
