if not has_gui
  subdir_done()
endif

window_library = static_library('window',
  'batch-dialog.c',
  'batch-job.c',
  'canvas.c',
  'dataset-list.c',
  'dataset-picker.c',
  'dialogs.c',
  'display-bar.c',
  'document.c',
  'document-edits.c',
  'document-files.c',
  'document-objects.c',
  'field.c',
  'inset.c',
  'op-chooser.c',
  'outline-handles.c',
  'outline-tool.c',
  'param-editor.c',
  'param-menu.c',
  'picture.c',
  'plot.c',
  'show-switch.c',
  'slider.c',
  'status-bar.c',
  'step-card.c',
  'step-list.c',
  'table-rows.c',
  'table-view.c',
  'track.c',
  'viewer.c',
  'widgets.c',
  'window.c',
  'window-actions.c',
  window_resources,
  dependencies: [core_dep, toolkit_dep],
)
window_dep = declare_dependency(link_with: window_library, dependencies: [core_dep, toolkit_dep])

window_program = executable('slicelens', 'main.c', dependencies: window_dep, install: true)
