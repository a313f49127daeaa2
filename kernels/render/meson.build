table_sources += files('kernels.c')
cpu_sources += files(
  'cpu/render.c',
)
cuda_sources += files(
  'cuda/render.cu',
)
