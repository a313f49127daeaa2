gtk_dep = dependency('gtk4', version: '>= 4.8', required: get_option('gui'))
adwaita_dep = dependency('libadwaita-1', version: '>= 1.2', required: get_option('gui'))
has_gui = gtk_dep.found() and adwaita_dep.found()
if not has_gui
  subdir_done()
endif

# Newer API is an error and later deprecations are silent, whichever version is installed.
toolkit_dep = declare_dependency(
  dependencies: [gtk_dep, adwaita_dep],
  compile_args: [
    '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8',
    '-DGDK_VERSION_MAX_ALLOWED=GDK_VERSION_4_8',
    '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2',
    '-DADW_VERSION_MAX_ALLOWED=ADW_VERSION_1_2',
  ],
)

window_resources = import('gnome').compile_resources('resources', 'slicelens.gresource.xml',
  c_name: 'sl',
  extra_args: '--manual-register',
)

subdir('desktop')
