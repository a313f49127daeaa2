#include "core/io/common/tags.h"

#include "core/data/number.h"
#include "core/io/common/file.h"

#include <math.h>
#include <string.h>

/* A tag may take 4 bytes in a file, and takes about 128 here. */
#define BYTES_PER_STORED_BYTE 32

SlTag *sl_tag_add(SlTag *parent, char *name)
{
    SlTag *tag = g_new0(SlTag, 1);
    tag->name = name;
    tag->number = NAN;
    if (parent) {
        *(parent->last ? &parent->last->next : &parent->first) = tag;
        parent->last = tag;
    }
    return tag;
}

void sl_tag_free(SlTag *root)
{
    for (SlTag *child = root->first, *next; child; child = next) {
        next = child->next;
        sl_tag_free(child);
    }
    g_free(root->name);
    g_free(root->text);
    g_free(root);
}

bool sl_tags_check_memory(int64_t bytes, const char *path, GError **error)
{
    return sl_check_memory(bytes, BYTES_PER_STORED_BYTE, path, error);
}

typedef struct {
    SlTag *open[SL_MAX_TAG_DEPTH];
    int depth;
} Parser;

static void on_start(G_GNUC_UNUSED GMarkupParseContext *context, const char *element,
                     const char **names, const char **values, void *data, GError **error)
{
    Parser *parser = data;
    if (parser->depth + 1 == SL_MAX_TAG_DEPTH) {
        g_set_error_literal(error, G_MARKUP_ERROR, G_MARKUP_ERROR_PARSE, "too deep");
        return;
    }
    SlTag *tag = sl_tag_add(parser->open[parser->depth], g_strdup(element));
    parser->open[++parser->depth] = tag;
    for (; *names; names++, values++)
        sl_tag_add(tag, g_strdup(*names))->text = g_strdup(*values);
}

static void on_end(G_GNUC_UNUSED GMarkupParseContext *context, G_GNUC_UNUSED const char *element,
                   void *data, G_GNUC_UNUSED GError **error)
{
    ((Parser *)data)->depth--;
}

static void on_text(G_GNUC_UNUSED GMarkupParseContext *context, const char *text, gsize length,
                    void *data, G_GNUC_UNUSED GError **error)
{
    SlTag *tag = ((Parser *)data)->open[((Parser *)data)->depth];
    if (!tag->text)
        tag->text = g_strstrip(g_strndup(text, length));
}

bool sl_tag_add_xml(SlTag *root, const char *xml, int64_t size, const char *path, GError **error)
{
    static const GMarkupParser callbacks = {
        .start_element = on_start, .end_element = on_end, .text = on_text};
    if (!sl_tags_check_memory(size, path, error))
        return false;
    Parser parser = {.open = {root}};
    g_autoptr(GMarkupParseContext) context =
        g_markup_parse_context_new(&callbacks, G_MARKUP_TREAT_CDATA_AS_TEXT, &parser, NULL);
    g_autofree char *valid = g_utf8_make_valid(xml, (gssize)strnlen(xml, size));
    const char *start = strchr(valid, '<'); /* after any byte-order mark */
    return (start && g_markup_parse_context_parse(context, start, -1, NULL) &&
            g_markup_parse_context_end_parse(context, NULL)) ||
           sl_fail(error, SL_ERROR_DATA, _("%s: the XML of its metadata is damaged"), path);
}

const SlTag *sl_tag_find(const SlTag *tag, const char *path)
{
    while (tag && *path) {
        size_t length = strcspn(path, "/");
        for (tag = tag->first; tag && (strncmp(tag->name, path, length) != 0 || tag->name[length]);)
            tag = tag->next;
        path += length + (path[length] == '/');
    }
    return tag;
}

const SlTag *sl_tag_first(const SlTag *tag, const char *path)
{
    tag = sl_tag_find(tag, path);
    return tag ? tag->first : NULL;
}

const SlTag *sl_tag_seek(const SlTag *tag, const char *name)
{
    while (tag && !g_str_equal(tag->name, name))
        tag = tag->next;
    return tag;
}

const SlTag *sl_tag_with(const SlTag *tag, const char *key, const char *text)
{
    SL_FOR_EACH_TAG (child, tag, "")
        if (g_str_equal(sl_tag_text(child, key), text))
            return child;
    return NULL;
}

const char *sl_tag_text(const SlTag *tag, const char *path)
{
    tag = sl_tag_find(tag, path);
    return tag && tag->text ? tag->text : "";
}

double sl_tag_number(const SlTag *tag, const char *path, double otherwise)
{
    tag = sl_tag_find(tag, path);
    double number;
    if (tag && isfinite(tag->number))
        return tag->number;
    return tag && tag->text && sl_number_parse(tag->text, &number) ? number : otherwise;
}

int64_t sl_tag_integer(const SlTag *tag, const char *path, int64_t otherwise)
{
    double number = sl_tag_number(tag, path, NAN);
    return fabs(number) < 0x1p53 && number == floor(number) ? (int64_t)number : otherwise;
}
