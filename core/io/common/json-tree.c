#include "core/io/common/json-tree.h"

#include "core/io/common/file.h"

/* The library's parser recurses, and aborts when memory is short. */
#define MAX_DEPTH 100
#define MAX_SIZE ((int64_t)64 << 20)
#define BYTES_PER_LETTER 100

/* The library would take the first of several values, and leak the others. */
static bool is_one_shallow_tree(const char *text, int64_t size)
{
    int depth = 0, roots = 0;
    bool is_quoted = false;
    for (int64_t i = 0; i < size && depth <= MAX_DEPTH; i++) {
        char letter = text[i];
        /* The library also takes single quotes and comments, in which brackets could hide. */
        if (!is_quoted && (letter == '\'' || letter == '/' || letter == '#'))
            return false;
        roots += depth == 0 && !g_ascii_isspace(letter);
        is_quoted ^= letter == '"';
        i += is_quoted && letter == '\\';
        depth +=
            is_quoted ? 0 : (letter == '[' || letter == '{') - (letter == ']' || letter == '}');
    }
    return depth == 0 && roots == 1;
}

JsonNode *sl_json_parse(const char *text, int64_t size, const char *subject, GError **error)
{
    if (!sl_check_memory(size + 1, BYTES_PER_LETTER, subject, error))
        return NULL;
    g_autoptr(JsonParser) parser = json_parser_new();
    JsonNode *root =
        is_one_shallow_tree(text, size) && json_parser_load_from_data(parser, text, size, NULL)
            ? json_parser_steal_root(parser)
            : NULL;
    if (!root)
        sl_fail(error, SL_ERROR_DATA, _("%s: invalid JSON"), subject);
    return root;
}

JsonNode *sl_json_load(const char *path, GError **error)
{
    g_autoptr(SlFile) file = sl_file_open(path, error);
    int64_t size = file ? MIN(file->size, MAX_SIZE) : 0;
    g_autofree char *text = file ? sl_try_allocate(size + 1, 1, path, error) : NULL;
    if (!text || !sl_file_read(file, 0, text, size, error))
        return NULL;
    text[size] = '\0';
    return sl_json_parse(text, size, path, error);
}

JsonNode *sl_json_member(JsonNode *node, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; node && *name; name++)
        node = JSON_NODE_HOLDS_OBJECT(node)
                   ? json_object_get_member(json_node_get_object(node), *name)
                   : NULL;
    return node && !JSON_NODE_HOLDS_NULL(node) ? node : NULL;
}

int64_t sl_json_length(JsonNode *node)
{
    return node && JSON_NODE_HOLDS_ARRAY(node) ? json_array_get_length(json_node_get_array(node))
                                               : 0;
}

JsonNode *sl_json_element(JsonNode *node, int64_t index)
{
    return index >= 0 && index < sl_json_length(node)
               ? json_array_get_element(json_node_get_array(node), (guint)index)
               : NULL;
}

const char *sl_json_text(JsonNode *node, const char *absent)
{
    const char *text = node && JSON_NODE_HOLDS_VALUE(node) ? json_node_get_string(node) : NULL;
    return text ? text : absent;
}

double sl_json_number(JsonNode *node, double absent)
{
    const char *text = sl_json_text(node, NULL);
    if (!text)
        return node && JSON_NODE_HOLDS_VALUE(node) ? json_node_get_double(node) : absent;
    char *end;
    double number = g_ascii_strtod(text, &end);
    return end > text && !*end ? number : absent;
}
