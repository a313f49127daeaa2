core_sources += files(
  'figure.c',
  'legend.c',
  'page.c',
  'sheet.c',
  'volume-figure.c',
)
