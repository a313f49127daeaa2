add_languages('cpp', native: false)
cpp = meson.get_compiler('cpp')

# GDCM and CBFlib have no pkg-config files, and GDCM's CMake files ask for all of its bindings.
gdcm_folders = []
foreach prefix : ['/usr/include', '/usr/local/include', get_option('prefix') / 'include']
  foreach name : ['gdcm-3.2', 'gdcm-3.0', 'gdcm']
    gdcm_folders += '-isystem' + prefix / name
  endforeach
endforeach
cpp.has_header('gdcmReader.h', args: gdcm_folders, required: true)

decoder_libraries = [
  dependency('glib-2.0'),
  dependency('gdk-pixbuf-2.0'),
  dependency('libgsf-1', include_type: 'system'),
  dependency('libjxr', include_type: 'system'),
  hdf5_dep.partial_dependency(compile_args: true, includes: true), # cbf.h includes it
  cc.find_library('cbf'),
  cc.find_library('m'),
  cpp.find_library('gdcmCommon'),
  cpp.find_library('gdcmDSED'),
  cpp.find_library('gdcmMSFF'),
]

# It limits its own memory, which no sanitizer survives, and its crashes are expected.
unsanitized = cc.get_supported_arguments('-fno-sanitize=all')
decoder_program = executable('slicelens-decoder',
  'program/bmp.c',
  'program/cbf.c',
  'program/dicom.cpp',
  'program/jpeg-xr.c',
  'program/main.c',
  'program/ole.c',
  'protocol.c',
  c_args: [unsanitized, '-isystem/usr/include/cbflib', '-isystem/usr/include/cbf'],
  cpp_args: [gdcm_folders, '-Wshadow'],
  include_directories: root_include,
  dependencies: decoder_libraries,
  override_options: ['b_sanitize=none', 'cpp_std=c++17'],
  install: true,
  install_dir: get_option('libexecdir') / meson.project_name(),
)

# As a source of the readers, this has the program built whenever they are.
decoder_built = custom_target(output: 'decoder-built.h', command: ['touch', '@OUTPUT@'],
  depends: decoder_program)
