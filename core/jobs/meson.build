job_sources = files(
  'batch.c',
  'batch-folder.c',
  'batch-summary.c',
  'digest.c',
  'receipt.c',
  'shard.c',
  'table-join.c',
  'volume-parts.c',
  'volume-shard.c',
)
