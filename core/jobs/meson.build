core_sources += files(
  'batch-folder.c',
  'batch-summary.c',
  'batch.c',
  'checkpoint.c',
  'digest.c',
  'shard.c',
  'table-join.c',
  'time-estimate.c',
  'volume-parts.c',
  'volume-shard.c',
)
