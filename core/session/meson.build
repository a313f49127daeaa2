core_sources += files(
  'outbox.c',
  'places.c',
  'worker.c',
  'workspace.c',
)
