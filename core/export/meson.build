core_sources += files(
  'estimate.c',
  'export-pictures.c',
  'export-sweep.c',
  'export-values.c',
  'export-walk.c',
  'export.c',
  'outputs.c',
)
