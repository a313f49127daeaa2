#include "core/io/text/words.h"

#include "core/io/common/file.h"

#include <string.h>

/* Upper bounds on what splitting holds: GLib builds each word in a string of its own. */
#define SPLIT_BYTES_PER_LETTER 12
#define SPLIT_BYTES_PER_WORD 320

bool sl_split_words(const char *line, char ***words, GError **error)
{
    int64_t bytes = 0;
    for (const char *at = line; *at; at++)
        bytes += g_ascii_isspace(*at) ? SPLIT_BYTES_PER_WORD : SPLIT_BYTES_PER_LETTER;
    if (!sl_check_memory(bytes, 1, _("the line"), error))
        return false;
    return g_shell_parse_argv(line, NULL, words, NULL) ||
           sl_fail(error, SL_ERROR_USAGE, _("a quote is not closed, or the line ends in \\"));
}

const char *sl_split_setting(char *word, GError **error)
{
    char *equals = strchr(word, '=');
    if (!equals) {
        sl_fail(error, SL_ERROR_DATA, _("'%s' is not key=value"), word);
        return NULL;
    }
    *equals = '\0';
    return equals + 1;
}

void sl_append_setting(GString *text, const char *key, const char *value)
{
    static const char plain[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+-.,:/@_";
    bool is_plain = *value && !value[strspn(value, plain)];
    g_autofree char *quoted = is_plain ? g_strdup(value) : g_shell_quote(value);
    g_string_append_printf(text, " %s=%s", key, quoted);
}
