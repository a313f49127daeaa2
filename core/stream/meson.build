core_sources += files(
  'accumulator.c',
  'json.c',
  'read-ahead.c',
  'slabs.c',
  'transfer-thread.c',
  'write-behind.c',
)
