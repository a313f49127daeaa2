#include "core/data/class-list.h"

#include "core/data/strokes.h"

#include <stdlib.h>
#include <string.h>

#define COLOR_DIGITS 6

static void clear_class(void *class)
{
    g_free((char *)((SlChannel *)class)->name);
}

static bool parse_class(char *word, SlChannel *class)
{
    char *color = strchr(g_strstrip(word), '#');
    if (color) {
        *color++ = '\0';
        if (strspn(color, "0123456789abcdefABCDEF") != COLOR_DIGITS || color[COLOR_DIGITS])
            return false;
        class->color = MAX((uint32_t)strtoul(color, NULL, 16), 1); /* 0 stands for none */
    }
    g_autofree char *plain = g_uri_unescape_string(g_strstrip(word), NULL);
    class->name = *word ? g_utf8_make_valid(plain ? plain : word, -1) : NULL;
    return true;
}

GArray *sl_class_list_parse(const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, ",", SL_MAX_CLASS_NUMBER);
    g_autoptr(GArray) list = g_array_new(FALSE, TRUE, sizeof(SlChannel));
    g_array_set_clear_func(list, clear_class);
    g_array_set_size(list, g_strv_length(words) + 1);
    for (guint i = 1; i < list->len; i++) {
        if (!parse_class(words[i - 1], &g_array_index(list, SlChannel, i))) {
            sl_fail(error, SL_ERROR_USAGE, _("colour %u is not #RRGGBB"), i);
            return NULL;
        }
    }
    return g_steal_pointer(&list);
}

char *sl_class_list_format(const GArray *list)
{
    GString *text = g_string_new(NULL);
    for (guint i = 1; i < list->len; i++) {
        SlChannel class = g_array_index(list, SlChannel, i);
        g_string_append(text, i > 1 ? "," : "");
        g_string_append_uri_escaped(text, class.name ? class.name : "", " !&'()*+/:;<=>?@[]", TRUE);
        if (class.color)
            g_string_append_printf(text, "#%06x", class.color);
    }
    return g_string_free(text, FALSE);
}
