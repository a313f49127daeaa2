#include "core/recipe/recipe-file.h"

#include "core/io/common/file.h"
#include "core/io/common/output.h"
#include "core/io/open-record.h"
#include "core/io/samples/samples.h"
#include "core/io/text/text.h"
#include "core/recipe/recipe-words.h"

#include <stdlib.h>
#include <string.h>

#define SIGNATURE "slicelens-recipe"
#define FORMAT_VERSION "2"
#define INPUT_WORD "input"
#define HOME_PREFIX "~/"

static bool names_a_file(const SlParam *param, const void *params)
{
    if (sl_param_role(param, params) == SL_TEXT_LITERAL)
        return false;
    const char *text = sl_param_text(param, params);
    return *text != '@' && !g_str_has_prefix(text, SL_SAMPLE_PREFIX);
}

/* Ends the line at a # that starts a word outside quotes. */
static void cut_comment(char *line)
{
    char quote = '\0';
    for (char *at = line; *at; at++) {
        if (*at == '\\' && quote != '\'' && at[1]) {
            at++;
        } else if (quote) {
            quote = *at == quote ? '\0' : quote;
        } else if (*at == '\'' || *at == '"') {
            quote = *at;
        } else if (*at == '#' && (at == line || g_ascii_isspace(at[-1]))) {
            *at = '\0';
            return;
        }
    }
}

typedef struct {
    SlRecipe *recipe;
    int version; /* 0 before its line */
    SlPathRule locate;
    const void *data;
} Parser;

static bool read_version(Parser *parser, char **words, GError **error)
{
    if (!g_str_equal(words[0], SIGNATURE) || g_strv_length(words) != 2)
        return sl_fail(error, SL_ERROR_DATA, _("not a recipe: it must start with '%s'"),
                       SIGNATURE " " FORMAT_VERSION);
    parser->version = g_str_equal(words[1], FORMAT_VERSION) ? 2 : g_str_equal(words[1], "1");
    return parser->version > 0 ||
           sl_fail(error, SL_ERROR_DATA, _("recipe format %s needs a newer Slicelens"), words[1]);
}

static bool read_open_record(const Parser *parser, char **words, GError **error)
{
    if (sl_recipe_length(parser->recipe) > 0 || sl_recipe_open_record(parser->recipe))
        return sl_fail(error, SL_ERROR_DATA, _("input: this line comes once, before the steps"));
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *words; words++) {
        const char *value = sl_split_setting(*words, error);
        if (!value)
            return false;
        g_autofree char *key = g_shell_quote(*words);
        sl_append_setting(text, key, value);
    }
    g_auto(SlOpenRecord) record = {0};
    if (text->len > 0 && !sl_open_record_parse(text->str, &record, error))
        return false;
    g_autofree char *uniform = sl_open_record_format(&record.options, &record.found);
    sl_recipe_set_open_record(parser->recipe, uniform);
    return true;
}

static bool resolve_paths(const Parser *parser, SlStep *step, GError **error)
{
    for (int i = 0; i < step->op->param_count; i++) {
        const SlParam *param = &step->op->params[i];
        const char *name =
            names_a_file(param, step->params) ? sl_param_text(param, step->params) : NULL;
        if (!name || g_path_is_absolute(name))
            continue;
        g_autofree char *path =
            parser->version > 1 && g_str_has_prefix(name, HOME_PREFIX)
                ? g_build_filename(g_get_home_dir(), name + strlen(HOME_PREFIX), NULL)
                : parser->locate(name, parser->data);
        if (!sl_param_parse(param, path, step->params, error))
            return false;
    }
    return true;
}

/* Gives the keys that the line does not name the values with which the step keeps its result. */
static bool migrate_from_version_1(SlStep *step, char **words, GError **error)
{
    const char *settings = step->op->version_1_settings;
    g_auto(GStrv) old = NULL;
    if (settings && !sl_split_words(settings, &old, error))
        return false;
    for (char **setting = old; setting && *setting; setting++) {
        bool is_named = false;
        for (char **word = words; *word; word++)
            is_named |= strncmp(*word, *setting, strcspn(*setting, "=") + 1) == 0;
        const char *value = sl_split_setting(*setting, error);
        if (!value || (!is_named && !sl_step_set(step, *setting, value, error)))
            return false;
    }
    return true;
}

static bool add_step(const Parser *parser, char **words, GError **error)
{
    for (int i = 1; words[i]; i++)
        if (!strchr(words[i], '='))
            return sl_fail(error, SL_ERROR_USAGE,
                           _("'%s' is not key=value, and a line holds one step"), words[i]);
    SlRecipe *recipe = parser->recipe;
    int index = sl_recipe_length(recipe);
    if (!sl_recipe_append_words(recipe, (const char *const *)words, error))
        return false;
    if (sl_recipe_length(recipe) == index) /* it was a note */
        return true;
    return (parser->version > 1 ||
            migrate_from_version_1(sl_recipe_step(recipe, index), words + 1, error)) &&
           sl_recipe_check_step_names(recipe, index, error) &&
           resolve_paths(parser, sl_recipe_step(recipe, index), error);
}

static bool read_line(Parser *parser, const char *line, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!sl_split_words(line, &words, error))
        return false;
    if (parser->version == 0)
        return read_version(parser, words, error);
    return parser->version > 1 && g_str_equal(words[0], INPUT_WORD)
               ? read_open_record(parser, words + 1, error)
               : add_step(parser, words, error);
}

SlRecipe *sl_recipe_parse_with(const char *text, const char *path, SlPathRule locate,
                               const void *data, GError **error)
{
    g_autoptr(SlRecipe) recipe = sl_recipe_new();
    if (!sl_check_memory((int64_t)strlen(text), 2, path, error))
        return NULL;
    g_autofree char *copy = g_strdup(text);
    char *rest = copy;
    Parser parser = {recipe, 0, locate, data};
    for (int i = 0; rest; i++) {
        char *line = strsep(&rest, "\n");
        cut_comment(line);
        if (*g_strstrip(line) && !read_line(&parser, line, error)) {
            g_prefix_error(error, _("%s, line %d: "), path, i + 1);
            return NULL;
        }
    }
    if (parser.version == 0) {
        sl_fail(error, SL_ERROR_DATA, _("%s: the recipe is empty"), path);
        return NULL;
    }
    return g_steal_pointer(&recipe);
}

static char *path_beside(const char *name, const void *recipe_path)
{
    g_autofree char *absolute = g_canonicalize_filename(recipe_path, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute);
    return g_build_filename(folder, name, NULL);
}

SlRecipe *sl_recipe_parse(const char *text, const char *path, GError **error)
{
    return sl_recipe_parse_with(text, path, path_beside, path, error);
}

SlRecipe *sl_recipe_load(const char *path, GError **error)
{
    g_autofree char *text = sl_text_read(path, error);
    return text ? sl_recipe_parse(text, path, error) : NULL;
}

/* The names from the root to `path`, with links among its folders followed, as ".." will be. */
static char **split_path(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *real = sl_path_resolve(folder);
    g_autofree char *joined = g_build_filename(real, name, NULL);
    g_autofree char *absolute = g_canonicalize_filename(joined, NULL);
    return g_strsplit(absolute + 1, G_DIR_SEPARATOR_S, 0);
}

char *sl_path_from_file(const char *path, const char *file)
{
    g_auto(GStrv) target = split_path(path), start = split_path(file);
    int shared = 0, folders = (int)g_strv_length(start) - 1;
    while (shared < folders && target[shared] && target[shared + 1] &&
           g_str_equal(start[shared], target[shared]))
        shared++;
    GString *result = g_string_new(shared == 0 ? G_DIR_SEPARATOR_S : "");
    for (int i = shared; shared > 0 && i < folders; i++)
        g_string_append(result, ".." G_DIR_SEPARATOR_S);
    g_autofree char *rest = g_strjoinv(G_DIR_SEPARATOR_S, target + shared);
    return g_string_free(g_string_append(result, rest), FALSE);
}

/* A recipe is made to be passed on, and the way into a home folder would name its user. */
static char *path_from_recipe(const char *path, const void *recipe_path)
{
    g_autofree char *relative = sl_path_from_file(path, recipe_path);
    g_autofree char *in_home = sl_path_from_home(path),
                    *recipe_in_home = sl_path_from_home(recipe_path);
    bool leaves_folder = g_path_is_absolute(relative) || g_str_has_prefix(relative, "../");
    if (leaves_folder && in_home && !recipe_in_home)
        return g_steal_pointer(&in_home);
    return g_strconcat(g_str_has_prefix(relative, HOME_PREFIX) ? "./" : "", relative, NULL);
}

static char *format_value(const SlParam *param, const void *params, SlPathRule shorten,
                          const void *data)
{
    if (!names_a_file(param, params))
        return sl_param_format(param, params);
    g_autofree char *path = shorten(sl_param_text(param, params), data);
    /* A file called "box" or "@a" must not come back as a preset or a name. */
    bool is_ambiguous = *path == '@' || g_str_has_prefix(path, SL_SAMPLE_PREFIX) ||
                        param->role(path) == SL_TEXT_LITERAL ||
                        (g_str_has_prefix(path, HOME_PREFIX) && shorten != path_from_recipe);
    return g_strconcat(is_ambiguous ? "." G_DIR_SEPARATOR_S : "", path, NULL);
}

/* Its defaults mean "not set", and are left out. */
static void append_note(GString *text, const SlStep *note)
{
    g_string_append(text, note->op->id);
    for (int i = 0; i < note->op->param_count; i++) {
        g_autofree char *value = sl_param_format(&note->op->params[i], note->params);
        if (!g_str_equal(value, note->op->params[i].initial))
            sl_append_setting(text, note->op->params[i].key, value);
    }
    g_string_append_c(text, '\n');
}

char *sl_recipe_format_with(const SlRecipe *recipe, SlPathRule shorten, const void *data)
{
    GString *text = g_string_new(SIGNATURE " " FORMAT_VERSION "\n");
    if (sl_recipe_open_record(recipe))
        g_string_append_printf(text, INPUT_WORD " %s\n", sl_recipe_open_record(recipe));
    for (int index = 0; index < sl_recipe_length(recipe); index++) {
        const SlStep *step = sl_recipe_step(recipe, index);
        g_string_append(text, step->op->id);
        if (step->from)
            sl_append_setting(text, "from", step->from);
        for (int i = 0; i < step->op->param_count; i++) {
            g_autofree char *value =
                format_value(&step->op->params[i], step->params, shorten, data);
            sl_append_setting(text, step->op->params[i].key, value);
        }
        if (step->name)
            sl_append_setting(text, "as", step->name);
        if (step->is_bypassed)
            sl_append_setting(text, "bypass", "true");
        g_string_append_c(text, '\n');
    }
    for (int index = 0; index < sl_recipe_count_notes(recipe); index++)
        append_note(text, sl_recipe_note(recipe, index));
    return g_string_free(text, FALSE);
}

SlRecipe *sl_recipe_copy_for(const SlRecipe *recipe, const SlSource *input)
{
    SlRecipe *copy = sl_recipe_copy(recipe);
    if (input)
        sl_recipe_set_open_record(copy, input->opened_as);
    return copy;
}

char *sl_recipe_format(const SlRecipe *recipe, const char *path)
{
    return sl_recipe_format_with(recipe, path_from_recipe, path);
}

bool sl_recipe_save(const SlRecipe *recipe, const char *path, GError **error)
{
    g_autofree char *text = sl_recipe_format(recipe, path);
    return sl_save_text(path, text, error);
}
