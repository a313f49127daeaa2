table_sources += files('kernels.c')
cpu_sources += files(
  'cpu/background.c',
  'cpu/deconvolution.c',
  'cpu/filter-fft.c',
  'cpu/filter-volume.c',
  'cpu/filter.c',
  'cpu/fourier.c',
  'cpu/median-compiled.c',
  'cpu/median-ranks.c',
  'cpu/median.c',
  'cpu/missing.c',
  'cpu/morphology.c',
)
cuda_sources += files(
  'cuda/background.cu',
  'cuda/deconvolution.cu',
  'cuda/filter-fft.cu',
  'cuda/filter-small.cu',
  'cuda/filter-tiles.cu',
  'cuda/filter-volume.cu',
  'cuda/filter.cu',
  'cuda/fourier.cu',
  'cuda/median.cu',
  'cuda/missing.cu',
  'cuda/morphology.cu',
)

median_networks = custom_target(
  command: executable('write-median-networks', 'write-median-networks.c', 'median-network.c',
    include_directories: root_include,
    native: true,
  ),
  output: 'median-networks.h',
  capture: true,
)
