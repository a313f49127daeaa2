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

# These round exactly as written, so that both back ends take the same nearest voxel.
exact_cpu_sources += files('cpu/reslice.c')
exact_cuda_sources += files('cuda/reslice.cu')
