core_sources += files(
  'outbox.c',
  'worker.c',
  'workspace.c',
)
