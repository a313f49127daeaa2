project('slicelens', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
root_include = include_directories('.')

add_project_arguments(
  '-D_GNU_SOURCE',
  cc.get_supported_arguments(
    '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wundef', '-Wvla',
    '-Wwrite-strings', '-Wpointer-arith', '-Wfloat-conversion', '-Wimplicit-fallthrough',
  ),
  language: 'c',
)

# The path is relative, so that ccache serves every checkout.
if cc.get_id() == 'clang' and get_option('b_sanitize') == 'address,undefined'
  add_project_arguments('-fsanitize-coverage-ignorelist=' + run_command('realpath', '--relative-to',
    meson.project_build_root(), files('build-aux/no-coverage.txt'), check: true).stdout().strip(),
    language: 'c')
endif

config = configuration_data()
config.set_quoted('SL_VERSION', meson.project_version())
config.set_quoted('SL_APP_ID', 'org.slicelens.Slicelens')
config.set_quoted('GETTEXT_PACKAGE', meson.project_name())
# As seen from the programs' folder, so that an installed tree can be moved.
foreach name, folder : {
  'SL_LOCALE_DIR': get_option('localedir'),
  'SL_LIBEXEC_DIR': get_option('libexecdir') / meson.project_name(),
}
  config.set_quoted(name, run_command('realpath', '-ms',
    '--relative-to', get_option('prefix') / get_option('bindir'),
    get_option('prefix') / folder, check: true).stdout().strip())
endforeach
configure_file(output: 'config.h', configuration: config)

subdir('kernels')
subdir('core')
subdir('resources')
subdir('ui')
subdir('po')
alias_target('programs', cli_program, has_gui ? window_program : cli_program, catalogues)
subdir('packaging')
if get_option('tests')
  subdir('tests')
endif
