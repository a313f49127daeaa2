/* The groups of a store, and the images in them. */
#include "core/io/common/pattern.h"
#include "core/io/formats/zarr/zarr.h"

#include <string.h>

/* A plate has rows, wells, fields, and their labels in a group. */
#define MAX_DEPTH 5
#define MAX_GROUPS 100000

char *sl_zarr_find_description(const char *folder)
{
    static const char *const names[] = {"zarr.json", ".zarray", ".zattrs", ".zgroup"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(folder, names[i], NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static bool load_if_there(const char *folder, const char *name, JsonNode **root, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    *root = sl_json_load(path, error);
    return *root != NULL;
}

static JsonNode *share(JsonNode *node)
{
    return node ? json_node_ref(node) : NULL;
}

bool sl_zarr_node_load(const char *folder, SlZarrNode *node, GError **error)
{
    g_autoptr(JsonNode) root = NULL;
    node->folder = g_strdup(folder);
    if (!load_if_there(folder, "zarr.json", &root, error))
        return false;
    node->version = root ? 3 : 2;
    if (!root) {
        g_autofree char *group = g_build_filename(folder, ".zgroup", NULL);
        sl_note_read(group);
        return load_if_there(folder, ".zarray", &node->array, error) &&
               load_if_there(folder, ".zattrs", &node->attributes, error);
    }
    node->attributes = share(sl_json_member(root, "attributes"));
    if (g_str_equal(sl_json_text(sl_json_member(root, "node_type"), ""), "array"))
        node->array = g_steal_pointer(&root);
    return true;
}

void sl_zarr_node_clear(SlZarrNode *node)
{
    g_clear_pointer(&node->folder, g_free);
    g_clear_pointer(&node->array, json_node_unref);
    g_clear_pointer(&node->attributes, json_node_unref);
}

JsonNode *sl_zarr_ome(JsonNode *attributes, const char *path)
{
    JsonNode *own = sl_json_member(attributes, "ome");
    return sl_json_member(own ? own : attributes, path);
}

static void clear_image(void *data)
{
    SlZarrImage *image = data;
    g_free(image->name);
    g_free(image->folder);
    g_clear_pointer(&image->attributes, json_node_unref);
}

typedef struct {
    GArray *images;
    GArray *lower_levels; /* which move to the end of these */
    int groups;
} Walk;

/* NULL unless it stays inside its group. */
static const char *level_path(JsonNode *multiscale, int64_t level)
{
    const char *path = sl_json_text(
        sl_json_member(sl_json_element(sl_json_member(multiscale, "datasets"), level), "path"), "");
    return sl_matches("^\\.?/?$|^/|(^|/)\\.\\.(/|$)|[\\r\\n]", path) ? NULL : path;
}

static SlZarrImage describe_level(const SlZarrNode *group, const char *name, JsonNode *multiscale,
                                  int64_t level)
{
    return (SlZarrImage){g_strdup(name),
                         g_build_filename(group->folder, level_path(multiscale, level), NULL),
                         share(group->attributes),
                         multiscale,
                         level,
                         sl_zarr_ome(group->attributes, "image-label") ||
                             sl_matches("(^|/)labels/+[^/]+/*$", group->folder)};
}

/* `name` is the group's path in the store. Returns how many arrays its multiscales have. */
static int64_t add_levels(Walk *walk, const SlZarrNode *group, const char *name)
{
    JsonNode *multiscales = sl_zarr_ome(group->attributes, "multiscales");
    int64_t count = 0;
    for (int64_t i = 0; i < sl_json_length(multiscales); i++) {
        JsonNode *multiscale = sl_json_element(multiscales, i);
        for (int64_t level = 0; level_path(multiscale, level); level++, count++) {
            g_autofree char *own = g_build_filename(name, level_path(multiscale, level), NULL);
            SlZarrImage image =
                describe_level(group, *name && count == 0 ? name : own, multiscale, level);
            g_array_append_val(*name && level > 0 ? walk->lower_levels : walk->images, image);
        }
    }
    return count;
}

/* So that series 2 comes before series 10. */
static int compare_names(const void *a, const void *b)
{
    const char *first = *(char *const *)a, *second = *(char *const *)b;
    int longer = g_ascii_isdigit(*first) && g_ascii_isdigit(*second)
                     ? (int)strlen(first) - (int)strlen(second)
                     : 0;
    return longer ? longer : strcmp(first, second);
}

static bool add_images(Walk *walk, const SlZarrNode *group, const char *name, int depth,
                       GError **error)
{
    bool has_levels = add_levels(walk, group, name) > 0;
    g_autoptr(GPtrArray) names = sl_folder_list(group->folder, error);
    if (!names)
        return false;
    g_ptr_array_sort(names, compare_names);
    for (guint i = 0; i < names->len && depth < MAX_DEPTH && walk->groups < MAX_GROUPS; i++) {
        g_autofree char *folder = g_build_filename(group->folder, names->pdata[i], NULL);
        g_autofree char *description = has_levels && !g_str_equal(names->pdata[i], "labels")
                                           ? NULL
                                           : sl_zarr_find_description(folder);
        if (!description)
            continue;
        walk->groups++;
        g_autofree char *path = g_build_filename(name, names->pdata[i], NULL);
        g_autofree char *own = g_strdelimit(g_utf8_make_valid(path, -1), "\r\n", ' ');
        g_auto(SlZarrNode) node = {0};
        if (!sl_zarr_node_load(folder, &node, error) ||
            (!node.array && !add_images(walk, &node, own, depth + 1, error)))
            return false;
        if (sl_json_length(sl_json_member(node.array, "shape")) >= 2)
            g_array_append_vals(
                walk->images,
                &(SlZarrImage){.name = g_steal_pointer(&own), .folder = g_steal_pointer(&folder)},
                1);
    }
    return true;
}

/* A level that is opened by itself still has the axes and the scale that its group gives it. */
static SlZarrImage describe_array(const char *folder)
{
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    g_autofree char *parent = g_path_get_dirname(absolute), *name = g_path_get_basename(absolute);
    g_autofree char *description = sl_zarr_find_description(parent);
    g_auto(SlZarrNode) group = {0};
    JsonNode *multiscale = description && sl_zarr_node_load(parent, &group, NULL)
                               ? sl_json_element(sl_zarr_ome(group.attributes, "multiscales"), 0)
                               : NULL;
    for (int64_t level = 0; level_path(multiscale, level); level++)
        if (g_str_equal(level_path(multiscale, level), name))
            return describe_level(&group, "0", multiscale, level);
    return (SlZarrImage){.name = g_strdup("0"), .folder = g_strdup(folder)};
}

GArray *sl_zarr_list_images(const char *folder, GError **error)
{
    g_autoptr(GArray) images = g_array_new(FALSE, FALSE, sizeof(SlZarrImage));
    g_autoptr(GArray) lower_levels = g_array_new(FALSE, FALSE, sizeof(SlZarrImage));
    g_array_set_clear_func(images, clear_image);
    g_auto(SlZarrNode) root = {0};
    if (!sl_zarr_node_load(folder, &root, error))
        return NULL;
    if (root.array) {
        SlZarrImage image = describe_array(folder);
        return g_array_append_val(g_steal_pointer(&images), image);
    }
    bool done = add_images(&(Walk){images, lower_levels, 0}, &root, "", 0, error);
    g_array_append_vals(images, lower_levels->data, lower_levels->len);
    return done ? g_steal_pointer(&images) : NULL;
}
