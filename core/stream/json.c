#include "core/stream/json.h"

/* json-glib 1.6 adds ".0" to a number without a point, even after an exponent: 1e+30.0 is no JSON.
 * The pattern's first branch steps over strings. */
char *sl_json_format(JsonBuilder *json)
{
    g_autoptr(JsonNode) root = json_builder_get_root(json);
    g_autofree char *text = json_to_string(root, TRUE);
    g_autoptr(GRegex) stray =
        g_regex_new("(\"(?:[^\"\\\\]++|\\\\.)*+\")|(e[+-]\\d+)\\.0", G_REGEX_RAW, 0, NULL);
    g_autofree char *mended = g_regex_replace(stray, text, -1, 0, "\\1\\2", 0, NULL);
    return g_strconcat(mended, "\n", NULL);
}
