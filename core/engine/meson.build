core_sources += files(
  'block.c',
  'cache.c',
  'device-pool.c',
  'downsampling.c',
  'engine.c',
  'evaluate.c',
  'open-files.c',
  'param.c',
  'plan.c',
  'provenance.c',
  'recipe.c',
  'run.c',
)
