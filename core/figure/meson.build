core_sources += files(
  'axis.c',
  'figure.c',
  'legend.c',
  'page.c',
  'plot-drawing.c',
  'plot-figure.c',
  'plot.c',
  'sheet.c',
  'volume-figure.c',
)
