#include "core/session/workspace.h"

#include "core/data/number.h"
#include "core/io/common/output.h"
#include "core/io/samples/samples.h"
#include "core/io/text/text.h"
#include "core/recipe/recipe-file.h"
#include "core/view/view-text.h"

#include <string.h>

#define FORMAT_VERSION "1"

SlLocation *sl_location_new(const char *name, const SlOpenOptions *options)
{
    SlLocation *location = g_atomic_rc_box_new0(SlLocation);
    location->name = g_strdup(name);
    if (options) {
        location->options = *options;
        location->options.dataset = g_strdup(options->dataset);
        location->options.axes = g_strdup(options->axes);
        location->options.raw = g_strdup(options->raw);
    }
    return location;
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

/* `origin` may be NULL. */
static char *find_input(const char *name, const char *origin, const char *workspace_path)
{
    if (g_str_has_prefix(name, SL_SAMPLE_PREFIX))
        return g_strdup(name);
    g_autofree char *absolute = g_canonicalize_filename(workspace_path, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute), *base = g_path_get_basename(name);
    g_autofree char *relative =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    g_autofree char *beside = g_build_filename(folder, base, NULL);
    const char *places[] = {relative, origin, beside};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (places[i] && g_file_test(places[i], G_FILE_TEST_EXISTS))
            return g_strdup(places[i]);
    return g_steal_pointer(&relative);
}

/* Cuts the word at its first `=`, and returns what follows. */
static const char *split_setting(char *word, GError **error)
{
    char *equals = strchr(word, '=');
    if (!equals) {
        sl_fail(error, SL_ERROR_DATA, _("'%s' is not key=value"), word);
        return NULL;
    }
    *equals = '\0';
    return equals + 1;
}

static bool read_input(SlWorkspace *workspace, char **words, const char *path, GError **error)
{
    const char *name = "", *origin = NULL;
    SlOpenOptions options = {0};
    static const char *const keys[] = {"path", "origin",  "dataset", "axes",
                                       "raw",  "pixel-x", "pixel-y", "pixel-z"};
    const char **texts[] = {&name, &origin, &options.dataset, &options.axes, &options.raw};
    double *sizes[] = {&options.pixel_size.x, &options.pixel_size.y, &options.pixel_size.z};
    for (; *words; words++) {
        const char *value = split_setting(*words, error);
        size_t i = 0;
        while (i < G_N_ELEMENTS(keys) && !g_str_equal(keys[i], *words))
            i++;
        if (!value)
            return false;
        if (i == G_N_ELEMENTS(keys))
            return sl_fail(error, SL_ERROR_DATA, _("'%s' is not a known setting"), *words);
        double *size = i < G_N_ELEMENTS(texts) ? NULL : sizes[i - G_N_ELEMENTS(texts)];
        if (!size)
            *texts[i] = value;
        else if (!sl_number_parse(value, size) || *size <= 0)
            return sl_fail(error, SL_ERROR_DATA, _("%s: '%s' is not a possible value"), *words,
                           value);
    }
    g_clear_pointer(&workspace->input, sl_location_unref);
    g_autofree char *found = *name ? find_input(name, origin, path) : NULL;
    workspace->input = found ? sl_location_new(found, &options) : NULL;
    return true;
}

static bool read_view(SlWorkspace *workspace, char **words, GError **error)
{
    for (; *words; words++) {
        const char *value = split_setting(*words, error);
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
    return g_str_equal(words[1], FORMAT_VERSION) ||
           sl_fail(error, SL_ERROR_DATA, _("workspace format %s needs a newer Slicelens"),
                   words[1]);
}

/* Reads the lines before the recipe and empties them, so that its lines keep their numbers. */
static bool read_head(SlWorkspace *workspace, char **lines, const char *path, GError **error)
{
    bool has_version = false;
    for (int i = 0; lines[i]; i++) {
        g_auto(GStrv) words = NULL;
        if (!*g_strstrip(lines[i]) || *lines[i] == '#')
            continue;
        bool is_read =
            g_shell_parse_argv(lines[i], NULL, &words, NULL) ||
            sl_fail(error, SL_ERROR_DATA, _("a quote is not closed, or the line ends in \\"));
        if (is_read && !has_version)
            is_read = has_version = check_version(words, error);
        else if (is_read && g_str_equal(words[0], "input"))
            is_read = read_input(workspace, words + 1, path, error);
        else if (is_read && g_str_equal(words[0], "view"))
            is_read = read_view(workspace, words + 1, error);
        else if (is_read)
            break;
        if (!is_read) {
            g_prefix_error(error, _("%s, line %d: "), path, i + 1);
            return false;
        }
        *lines[i] = '\0';
    }
    return workspace->input ||
           sl_fail(error, SL_ERROR_DATA, _("%s: the workspace names no input"), path);
}

SlWorkspace *sl_workspace_parse(const char *text, const char *path, GError **error)
{
    g_autoptr(SlWorkspace) workspace = g_new0(SlWorkspace, 1);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    if (!read_head(workspace, lines, path, error))
        return NULL;
    g_autofree char *rest = g_strjoinv("\n", lines);
    workspace->recipe = sl_recipe_parse(rest, path, error);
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

static void append_input(GString *text, const SlLocation *input, const char *path)
{
    bool is_sample = g_str_has_prefix(input->name, SL_SAMPLE_PREFIX);
    g_autofree char *origin = is_sample ? NULL : g_canonicalize_filename(input->name, NULL);
    g_autofree char *relative = is_sample ? NULL : sl_path_from_file(origin, path);
    /* A file called "sample:a" must not come back as a sample. */
    g_autofree char *name = is_sample ? g_strdup(input->name)
                            : g_str_has_prefix(relative, SL_SAMPLE_PREFIX)
                                ? g_build_filename(".", relative, NULL)
                                : g_strdup(relative);
    const SlOpenOptions *options = &input->options;
    const char *settings[][2] = {{"path", name},
                                 {"origin", origin},
                                 {"dataset", options->dataset},
                                 {"axes", options->axes},
                                 {"raw", options->raw}};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (settings[i][1])
            sl_append_setting(text, settings[i][0], settings[i][1]);
    const double sizes[] = {options->pixel_size.x, options->pixel_size.y, options->pixel_size.z};
    for (int axis = 0; axis < 3; axis++)
        if (sizes[axis] > 0)
            g_string_append_printf(text, " pixel-%c=%s", "xyz"[axis],
                                   sl_number_format(sizes[axis]).text);
}

char *sl_workspace_format(const SlWorkspace *workspace, const char *path)
{
    GString *text = g_string_new(SL_WORKSPACE_SIGNATURE " " FORMAT_VERSION "\ninput");
    append_input(text, workspace->input, path);
    g_string_append(text, "\nview");
    sl_view_append_words(text, &workspace->view, &workspace->viewport);
    g_autofree char *recipe = sl_recipe_format(workspace->recipe, path);
    g_string_append_printf(text, "\n%s", recipe);
    return g_string_free(text, FALSE);
}

bool sl_workspace_save(const SlWorkspace *workspace, const char *path, GError **error)
{
    g_autofree char *text = sl_workspace_format(workspace, path);
    /* It must never prove unreadable later, as it would with a line break in a file's name. */
    g_autoptr(SlWorkspace) again = sl_workspace_parse(text, path, error);
    g_autoptr(SlOutput) output = again ? sl_output_new(path, error) : NULL;
    return output && sl_output_write_text(output, text, error) && sl_output_commit(output, error);
}
