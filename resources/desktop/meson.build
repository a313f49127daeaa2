i18n = import('i18n')
data_folder = get_option('datadir')

i18n.merge_file(
  input: 'org.slicelens.Slicelens.desktop.in',
  output: 'org.slicelens.Slicelens.desktop',
  type: 'desktop',
  po_dir: meson.project_source_root() / 'po',
  install: true,
  install_dir: data_folder / 'applications',
)
i18n.merge_file(
  input: 'org.slicelens.Slicelens.metainfo.xml.in',
  output: 'org.slicelens.Slicelens.metainfo.xml',
  po_dir: meson.project_source_root() / 'po',
  install: true,
  install_dir: data_folder / 'metainfo',
)
install_data('org.slicelens.Slicelens.xml', 'org.slicelens.Slicelens-formats.xml',
  install_dir: data_folder / 'mime/packages',
)
install_data('../icons/org.slicelens.Slicelens.svg',
  install_dir: data_folder / 'icons/hicolor/scalable/apps',
)

# Skipped under DESTDIR, where the package manager does it.
import('gnome').post_install(
  update_desktop_database: find_program('update-desktop-database', required: false).found(),
  update_mime_database: find_program('update-mime-database', required: false).found(),
)
