core_sources += files(
  'colormap.c',
  'coordinate-mapping.c',
  'frame.c',
  'histogram.c',
  'kernel-view.c',
  'panel-data.c',
  'preview.c',
  'scene-load.c',
  'scene-paint.c',
  'scene.c',
  'view-text.c',
  'view.c',
)
