table_sources += files('kernels.c')
cpu_sources += files(
  'cpu/hologram.c',
  'cpu/random-field.c',
)
cuda_sources += files(
  'cuda/hologram.cu',
  'cuda/random-field.cu',
)
exact_cpu_sources += files('cpu/photons.c')
exact_cuda_sources += files('cuda/photons.cu')
