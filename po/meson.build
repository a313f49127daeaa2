catalogues = import('i18n').gettext(meson.project_name(), preset: 'glib')[0]

test('translations', find_program('update'), args: '--check', suite: 'po')
