table_sources += files('kernels.c')
cpu_sources += files(
  'cpu/boxes.c',
  'cpu/cfar.c',
  'cpu/circle-choice.c',
  'cpu/circles.c',
  'cpu/line-ends.c',
  'cpu/maxima.c',
  'cpu/plateaus.c',
)
cuda_sources += files(
  'cuda/boxes.cu',
  'cuda/cfar.cu',
  'cuda/circles.cu',
  'cuda/hough.cu',
  'cuda/line-ends.cu',
  'cuda/maxima.cu',
)

# These round exactly as written: fusing a product into a sum would move Hough votes and circles.
exact_cpu_sources += files(
  'cpu/circle-fit.c',
  'cpu/edges.c',
  'cpu/hough.c',
)
exact_cuda_sources += files('cuda/edges.cu')
