cpu_sources += files(
  'cpu/device.c',
  'cpu/fft.c',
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

# A library of its own, since core/data needs it and no kernels.
host_memory = static_library('host-memory', 'cpu/memory.c', include_directories: root_include)
