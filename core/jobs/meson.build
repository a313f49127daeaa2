core_sources += files(
  'batch-folder.c',
  'batch-input.c',
  'batch-summary.c',
  'batch.c',
  'shard.c',
  'table-join.c',
  'task-array.c',
  'time-estimate.c',
  'volume-parts.c',
  'volume-shard.c',
)
