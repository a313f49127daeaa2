#include "core/session/workspace.h"

#include "core/data/number.h"
#include "core/io/common/file.h"
#include "core/io/common/output.h"
#include "core/io/open-record.h"
#include "core/io/samples/samples.h"
#include "core/io/text/text.h"
#include "core/recipe/recipe-file.h"
#include "core/session/places.h"
#include "core/view/view-text.h"

#include <string.h>

#define FORMAT_VERSION "2"
#define PLACES_COMMENT "\n# places: "

SlLocation *sl_location_new(const char *name, const SlOpenOptions *options)
{
    SlLocation *location = g_atomic_rc_box_new0(SlLocation);
    location->name = g_strdup(name);
    if (options) {
        location->options = *options;
        location->options.dataset = g_strdup(options->dataset);
        location->options.axes = g_strdup(options->axes);
        location->options.raw = g_strdup(options->raw);
        location->options.recorded = g_strdup(options->recorded);
    }
    return location;
}

SlLocation *sl_location_of(const SlSource *source, const char *name)
{
    g_auto(SlOpenRecord) record = {0};
    if (source->opened_as)
        sl_open_record_parse(source->opened_as, &record, NULL);
    return sl_location_new(name, &record.options);
}

SlLocation *sl_location_ref(SlLocation *location)
{
    return g_atomic_rc_box_acquire(location);
}

static void clear_location(void *data)
{
    SlLocation *location = data;
    g_free(location->name);
    g_free((char *)location->options.dataset);
    g_free((char *)location->options.axes);
    g_free((char *)location->options.raw);
    g_free((char *)location->options.recorded);
}

void sl_location_unref(SlLocation *location)
{
    g_atomic_rc_box_release_full(location, clear_location);
}

void sl_workspace_free(SlWorkspace *workspace)
{
    g_clear_pointer(&workspace->input, sl_location_unref);
    g_clear_pointer(&workspace->recipe, sl_recipe_unref);
    g_free(workspace);
}

/* A file called "sample:a" or "@a" is stored with "./" before it. */
static char *find_file(const SlPlaces *places, const char *name, const char *origin, bool is_input)
{
    if (g_str_has_prefix(name, SL_SAMPLE_PREFIX))
        return g_strdup(name);
    return sl_places_find(places, name + (g_str_has_prefix(name, "./") ? 2 : 0), origin, is_input);
}

static char *find_step_file(const char *name, const void *places)
{
    return find_file(places, name, NULL, false);
}

/* NULL unless the key is pixel-x, pixel-y or pixel-z. */
static double *find_length(SlPixelSize *size, const char *key)
{
    if (g_str_equal(key, "pixel-x"))
        return &size->x;
    if (g_str_equal(key, "pixel-y"))
        return &size->y;
    return g_str_equal(key, "pixel-z") ? &size->z : NULL;
}

static bool read_input(SlWorkspace *workspace, char **words, const SlPlaces *places, GError **error)
{
    const char *name = "", *origin = NULL;
    SlOpenOptions options = {0};
    for (; *words; words++) {
        const char *value = sl_split_setting(*words, error);
        if (!value)
            return false;
        double *length = find_length(&options.pixel_size, *words);
        if (g_str_equal(*words, "path"))
            name = value;
        else if (g_str_equal(*words, "origin"))
            origin = value;
        else if (length && (!sl_number_parse(value, length) || *length <= 0))
            return sl_fail(error, SL_ERROR_DATA, _("%s: '%s' is not a possible value"), *words,
                           value);
        else if (!length && !sl_open_options_set(&options, *words, value, error))
            return false;
    }
    g_clear_pointer(&workspace->input, sl_location_unref);
    g_autofree char *found = *name ? find_file(places, name, origin, true) : NULL;
    workspace->input = found ? sl_location_new(found, &options) : NULL;
    return true;
}

static bool read_view(SlWorkspace *workspace, char **words, GError **error)
{
    for (; *words; words++) {
        const char *value = sl_split_setting(*words, error);
        if (!value || !sl_view_set(&workspace->view, &workspace->viewport, *words, value, error))
            return false;
    }
    return true;
}

static bool check_version(char **words, GError **error)
{
    if (!g_str_equal(words[0], SL_WORKSPACE_SIGNATURE) || g_strv_length(words) != 2)
        return sl_fail(error, SL_ERROR_DATA, _("not a workspace: it must start with '%s'"),
                       SL_WORKSPACE_SIGNATURE " " FORMAT_VERSION);
    /* Version 2 only added settings. The recipe has a version of its own. */
    return g_str_equal(words[1], FORMAT_VERSION) || g_str_equal(words[1], "1") ||
           sl_fail(error, SL_ERROR_DATA, _("workspace format %s needs a newer Slicelens"),
                   words[1]);
}

/* Reads the lines before the recipe and blanks them, so that its lines keep their numbers. */
static bool read_head(SlWorkspace *workspace, char *text, const SlPlaces *places, const char *path,
                      GError **error)
{
    bool has_version = false;
    for (int i = 0; *text; i++) {
        char *start = text;
        size_t length = strcspn(start, "\n");
        text += length + (start[length] != '\0');
        g_autofree char *line = g_strstrip(g_strndup(start, length));
        if (!*line || *line == '#')
            continue;
        g_auto(GStrv) words = NULL;
        bool is_read = sl_split_words(line, &words, error);
        if (is_read && !has_version)
            is_read = has_version = check_version(words, error);
        else if (is_read && g_str_equal(words[0], "input"))
            is_read = read_input(workspace, words + 1, places, error);
        else if (is_read && g_str_equal(words[0], "view"))
            is_read = read_view(workspace, words + 1, error);
        else if (is_read)
            break;
        if (!is_read) {
            g_prefix_error(error, _("%s, line %d: "), path, i + 1);
            return false;
        }
        memset(start, ' ', length);
    }
    return workspace->input ||
           sl_fail(error, SL_ERROR_DATA, _("%s: the workspace names no input"), path);
}

SlWorkspace *sl_workspace_parse(const char *text, const char *path, GError **error)
{
    g_autoptr(SlWorkspace) workspace = g_new0(SlWorkspace, 1);
    workspace->view.volume = sl_volume_view_initial();
    if (!sl_check_memory((int64_t)strlen(text), 3, path, error))
        return NULL;
    const char *comment = strstr(text, PLACES_COMMENT);
    const char *start = comment ? comment + strlen(PLACES_COMMENT) : "";
    g_autofree char *key = g_strndup(start, strspn(start, G_CSET_DIGITS "abcdef"));
    g_autoptr(SlPlaces) places = sl_places_load(path, key);
    g_autofree char *rest = g_strdup(text);
    if (!read_head(workspace, rest, places, path, error))
        return NULL;
    workspace->recipe = sl_recipe_parse_with(rest, path, find_step_file, places, error);
    if (!workspace->recipe)
        return NULL;
    SlView *view = &workspace->view;
    view->content.step = MIN(view->content.step, sl_recipe_length(workspace->recipe) - 1);
    if (view->content.reference >= sl_recipe_length(workspace->recipe))
        view->content.reference = SL_STEP_BEFORE;
    view->style.has_range &= view->style.low < view->style.high;
    return g_steal_pointer(&workspace);
}

SlWorkspace *sl_workspace_load(const char *path, GError **error)
{
    g_autofree char *text = sl_text_read(path, error);
    return text ? sl_workspace_parse(text, path, error) : NULL;
}

static void append_input(GString *text, const SlLocation *input, SlPathRule rule, const void *data)
{
    bool is_sample = g_str_has_prefix(input->name, SL_SAMPLE_PREFIX);
    g_autofree char *relative = is_sample ? NULL : rule(input->name, data);
    /* A file called "sample:a" must not come back as a sample. */
    g_autofree char *name = is_sample ? g_strdup(input->name)
                            : g_str_has_prefix(relative, SL_SAMPLE_PREFIX)
                                ? g_build_filename(".", relative, NULL)
                                : g_strdup(relative);
    const SlOpenOptions *options = &input->options;
    g_autofree char *one_length =
        options->default_spacing > 0
            ? g_strconcat(sl_number_format(options->default_spacing).text, "um", NULL)
            : NULL;
    const char *settings[][2] = {{"path", name},          {"dataset", options->dataset},
                                 {"axes", options->axes}, {"raw", options->raw},
                                 {"kind", options->kind}, {"pixel-size", one_length}};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (settings[i][1])
            sl_append_setting(text, settings[i][0], settings[i][1]);
    const double sizes[] = {options->pixel_size.x, options->pixel_size.y, options->pixel_size.z};
    for (int axis = 0; axis < 3; axis++)
        if (sizes[axis] > 0 && !one_length)
            g_string_append_printf(text, " pixel-%c=%s", "xyz"[axis],
                                   sl_number_format(sizes[axis]).text);
}

static char *format_with(const SlWorkspace *workspace, SlPathRule rule, const void *data)
{
    GString *text = g_string_new(SL_WORKSPACE_SIGNATURE " " FORMAT_VERSION "\ninput");
    append_input(text, workspace->input, rule, data);
    g_string_append(text, "\nview");
    sl_view_append_words(text, &workspace->view, &workspace->viewport);
    g_autofree char *recipe = sl_recipe_format_with(workspace->recipe, rule, data);
    g_string_append_printf(text, "\n%s", recipe);
    return g_string_free(text, FALSE);
}

static char *make_absolute(const char *file, G_GNUC_UNUSED const void *data)
{
    return g_canonicalize_filename(file, NULL);
}

char *sl_workspace_format_private(const SlWorkspace *workspace)
{
    return format_with(workspace, make_absolute, NULL);
}

static char *add_place(const char *file, const void *places)
{
    return sl_places_add((SlPlaces *)places, file);
}

bool sl_workspace_save(const SlWorkspace *workspace, const char *path, GError **error)
{
    g_autoptr(SlPlaces) places = sl_places_load(path, NULL);
    g_autofree char *body = format_with(workspace, add_place, places), *key = NULL;
    /* It must never prove unreadable later, as it would with a line break in a file's name. */
    g_autoptr(SlWorkspace) again = sl_workspace_parse(body, path, error);
    if (!again || !sl_places_save(places, &key, error))
        return false;
    g_autofree char *text =
        key ? g_strconcat(g_strchomp(body), PLACES_COMMENT, key, "\n", NULL) : NULL;
    return sl_save_text(path, text ? text : body, error);
}
