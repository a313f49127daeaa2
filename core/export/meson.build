core_sources += files(
  'estimate.c',
  'export-files.c',
  'export-job.c',
  'export-pictures.c',
  'export-run.c',
  'export-sweep.c',
  'export-values.c',
  'export-walk.c',
  'export.c',
  'outputs.c',
)
