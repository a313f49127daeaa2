table_sources += files('kernels.c')
cpu_sources += files(
  'cpu/bricks.c',
  'cpu/rays.c',
  'cpu/render.c',
)
cuda_sources += files(
  'cuda/bricks.cu',
  'cuda/rays.cu',
  'cuda/render.cu',
)
