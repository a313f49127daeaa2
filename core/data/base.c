#include "core/data/base.h"

#include <locale.h>

GQuark sl_error_quark(void)
{
    return g_quark_from_static_string("sl-error");
}

bool sl_fail(GError **error, SlErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    GError *failure = g_error_new_valist(SL_ERROR, (int)code, format, arguments);
    va_end(arguments);
    g_strdelimit(failure->message, "\r\n", ' '); /* a file's name or content may hold them */
    g_propagate_error(error, failure);
    return false;
}

void sl_init_locale(void)
{
    (void)setlocale(LC_ALL, "");
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : "/usr/bin/slicelens");
    g_autofree char *translations = g_canonicalize_filename(SL_LOCALE_DIR, folder);
    g_autofree char *built = g_canonicalize_filename("../../po", folder); /* from build/ui/cli */
    bindtextdomain(GETTEXT_PACKAGE,
                   g_file_test(translations, G_FILE_TEST_IS_DIR) ? translations : built);
    bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
    textdomain(GETTEXT_PACKAGE);
}
