#include "core/recipe/recipe-file.h"

#include "core/io/common/file.h"
#include "core/io/common/output.h"
#include "core/io/samples/samples.h"
#include "core/io/text/text.h"
#include "core/recipe/recipe-words.h"

#include <stdlib.h>
#include <string.h>

#define SIGNATURE "slicelens-recipe"
#define FORMAT_VERSION "1"
/* Upper bounds on what splitting holds: GLib builds each word in a string of its own. */
#define SPLIT_BYTES_PER_LETTER 12
#define SPLIT_BYTES_PER_WORD 320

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

static bool check_version(char **words, GError **error)
{
    if (!g_str_equal(words[0], SIGNATURE) || g_strv_length(words) != 2)
        return sl_fail(error, SL_ERROR_DATA, _("not a recipe: it must start with '%s'"),
                       SIGNATURE " " FORMAT_VERSION);
    return g_str_equal(words[1], FORMAT_VERSION) ||
           sl_fail(error, SL_ERROR_DATA, _("recipe format %s needs a newer Slicelens"), words[1]);
}

static bool resolve_paths(SlStep *step, SlPathRule locate, const void *data, GError **error)
{
    for (int i = 0; i < step->op->param_count; i++) {
        const SlParam *param = &step->op->params[i];
        if (!names_a_file(param, step->params) ||
            g_path_is_absolute(sl_param_text(param, step->params)))
            continue;
        g_autofree char *path = locate(sl_param_text(param, step->params), data);
        if (!sl_param_parse(param, path, step->params, error))
            return false;
    }
    return true;
}

static bool add_step(SlRecipe *recipe, char **words, SlPathRule locate, const void *data,
                     GError **error)
{
    for (int i = 1; words[i]; i++)
        if (!strchr(words[i], '='))
            return sl_fail(error, SL_ERROR_USAGE,
                           _("'%s' is not key=value, and a line holds one step"), words[i]);
    int index = sl_recipe_length(recipe);
    return sl_recipe_append_words(recipe, (const char *const *)words, error) &&
           sl_recipe_check_step_names(recipe, index, error) &&
           resolve_paths(sl_recipe_step(recipe, index), locate, data, error);
}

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

SlRecipe *sl_recipe_parse_with(const char *text, const char *path, SlPathRule locate,
                               const void *data, GError **error)
{
    g_autoptr(SlRecipe) recipe = sl_recipe_new();
    if (!sl_check_memory((int64_t)strlen(text), 2, path, error))
        return NULL;
    g_autofree char *copy = g_strdup(text);
    char *rest = copy;
    bool has_version = false;
    for (int i = 0; rest; i++) {
        char *line = strsep(&rest, "\n");
        cut_comment(line);
        if (!*g_strstrip(line))
            continue;
        g_auto(GStrv) words = NULL;
        if (!sl_split_words(line, &words, error) ||
            !(has_version ? add_step(recipe, words, locate, data, error)
                          : check_version(words, error))) {
            g_prefix_error(error, _("%s, line %d: "), path, i + 1);
            return NULL;
        }
        has_version = true;
    }
    if (!has_version) {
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

void sl_append_setting(GString *text, const char *key, const char *value)
{
    static const char plain[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+-.,:/@_";
    bool is_plain = *value && !value[strspn(value, plain)];
    g_autofree char *quoted = is_plain ? g_strdup(value) : g_shell_quote(value);
    g_string_append_printf(text, " %s=%s", key, quoted);
}

static char *format_value(const SlParam *param, const void *params, SlPathRule shorten,
                          const void *data)
{
    if (!names_a_file(param, params))
        return sl_param_format(param, params);
    g_autofree char *path = shorten(sl_param_text(param, params), data);
    /* A file called "box" or "@a" must not come back as a preset or a name. */
    bool is_ambiguous = *path == '@' || g_str_has_prefix(path, SL_SAMPLE_PREFIX) ||
                        param->role(path) == SL_TEXT_LITERAL;
    return g_strconcat(is_ambiguous ? "." G_DIR_SEPARATOR_S : "", path, NULL);
}

char *sl_recipe_format_with(const SlRecipe *recipe, SlPathRule shorten, const void *data)
{
    GString *text = g_string_new(SIGNATURE " " FORMAT_VERSION "\n");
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
    return g_string_free(text, FALSE);
}

static char *path_from_recipe(const char *path, const void *recipe_path)
{
    return sl_path_from_file(path, recipe_path);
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
