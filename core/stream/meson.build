core_sources += files(
  'accumulator.c',
  'json.c',
  'read-ahead.c',
  'report.c',
  'slabs.c',
  'transfer-thread.c',
  'write-behind.c',
)
