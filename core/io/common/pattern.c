#include "core/io/common/pattern.h"

static const GRegex *compile(const char *pattern)
{
    static GMutex lock;
    static GHashTable *compiled;
    g_mutex_lock(&lock);
    if (!compiled)
        compiled = g_hash_table_new(g_str_hash, g_str_equal);
    GRegex *regex = g_hash_table_lookup(compiled, pattern);
    if (!regex) {
        regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
        g_hash_table_insert(compiled, g_strdup(pattern), regex);
    }
    g_mutex_unlock(&lock);
    return regex;
}

bool sl_matches(const char *pattern, const char *text)
{
    return g_regex_match(compile(pattern), text, 0, NULL);
}

char *sl_match_group(const char *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(compile(pattern), text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}
