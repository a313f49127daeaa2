#include "ui/cli/options.h"

#include "core/data/number.h"
#include "core/recipe/embedded-recipe.h"
#include "core/recipe/recipe-words.h"
#include "ui/cli/print.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_THREADS 1024
#define MAX_DEVICE 1023

static void print_help(const SlCliSyntax *syntax)
{
    printf(_("Usage: %s %s\n\n%s\n\nFlags:\n"), SL_CLI_NAME, _(syntax->usage),
           _(syntax->description));
    for (size_t i = 0; i < syntax->flag_count; i++) {
        const SlCliFlag *flag = &syntax->flags[i];
        if (!flag->help)
            continue;
        g_autofree char *form = g_strjoin(" ", flag->name, flag->placeholder, NULL);
        printf("  %-30s %s\n", form, _(flag->help));
    }
}

static const SlCliFlag *find_flag(const SlCliSyntax *syntax, const char *name)
{
    for (size_t i = 0; i < syntax->flag_count; i++) {
        const SlCliFlag *flag = &syntax->flags[i];
        if (g_str_equal(flag->name, name) || g_strcmp0(flag->alias, name) == 0)
            return flag;
    }
    return NULL;
}

/* Lasts until the program ends. GLib's table of interned strings leaks whenever it grows. */
static const char *keep_text(const char *text)
{
    static GStringChunk *texts;
    texts = texts ? texts : g_string_chunk_new(256);
    return g_string_chunk_insert_const(texts, text);
}

/* GOption would take a second value in place of the first, and the next flag for a missing one. */
static gboolean take_flag(const char *name, const char *value, void *syntax, GError **error)
{
    const SlCliFlag *flag = find_flag(syntax, name);
    if (*flag->value)
        return sl_fail(error, SL_ERROR_USAGE, _("%s: given twice"), name);
    if (flag->placeholder && (!*value || g_str_has_prefix(value, "--") || find_flag(syntax, value)))
        return sl_fail(error, SL_ERROR_USAGE, _("%s: needs a value: %s"), name, flag->placeholder);
    *flag->value = flag->placeholder ? keep_text(value) : flag->name;
    return true;
}

static gboolean show_help(G_GNUC_UNUSED const char *name, G_GNUC_UNUSED const char *value,
                          void *syntax, G_GNUC_UNUSED GError **error)
{
    print_help(syntax);
    exit(sl_cli_finish(EXIT_SUCCESS));
}

/* Values stay bytes, as they may be the names of files. */
static void add_entry(GOptionGroup *group, const char *name, char letter, bool takes_value,
                      GOptionArgFunc take)
{
    const GOptionEntry entries[] = {
        {name + strlen("--"), letter, takes_value ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG,
         G_OPTION_ARG_CALLBACK, G_GNUC_EXTENSION(void *) take, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_group_add_entries(group, entries);
}

static GOptionContext *new_context(const SlCliSyntax *syntax, char ***words)
{
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, (void *)syntax, NULL);
    for (const SlCliFlag *flag = syntax->flags; flag < syntax->flags + syntax->flag_count; flag++) {
        bool is_letter = flag->name[1] != '-';
        if (!is_letter)
            add_entry(group, flag->name, '\0', flag->placeholder, take_flag);
        if (flag->alias)
            add_entry(group, flag->alias, (char)(is_letter ? flag->name[1] : '\0'),
                      flag->placeholder, take_flag);
    }
    add_entry(group, "--help", 'h', false, show_help);
    const GOptionEntry rest[] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, words, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_group_add_entries(group, rest);
    GOptionContext *context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_main_group(context, group);
    return context;
}

/* GOption takes no `=` after a letter, and would let --overlays=no turn the switch on. */
static bool check_equals_signs(const SlCliSyntax *syntax, char **arguments, GError **error)
{
    for (; *arguments && !g_str_equal(*arguments, "--"); arguments++) {
        char *equals = strchr(*arguments, '=');
        g_autofree char *name =
            equals ? g_strndup(*arguments, (size_t)(equals - *arguments)) : NULL;
        const SlCliFlag *flag = name ? find_flag(syntax, name) : NULL;
        if (flag && !flag->placeholder)
            return sl_fail(error, SL_ERROR_USAGE, _("%s: takes no value"), name);
        if (flag && name[1] != '-') {
            G_GNUC_UNUSED g_autofree char *word = *arguments;
            *arguments = g_strconcat(flag->alias, equals, NULL);
        }
    }
    return true;
}

const char **sl_cli_parse(const SlCliSyntax *syntax, int argc, char **argv, GError **error)
{
    g_auto(GStrv) arguments = g_new0(char *, argc + 1), rest = NULL;
    for (int i = 0; i < argc; i++)
        arguments[i] = g_strdup(argv[i]);
    g_autoptr(GOptionContext) context = new_context(syntax, &rest);
    g_autoptr(GError) failure = NULL;
    if (!check_equals_signs(syntax, arguments, error))
        return NULL;
    if (!g_option_context_parse_strv(context, &arguments, &failure)) {
        sl_fail(error, SL_ERROR_USAGE, _("%s; see '%s %s --help'"), failure->message, SL_CLI_NAME,
                argv[0]);
        return NULL;
    }
    guint count = rest ? g_strv_length(rest) : 0;
    const char **words = g_new0(const char *, count + 1);
    for (guint i = 0; i < count; i++)
        words[i] = keep_text(rest[i]);
    return words;
}

bool sl_cli_check_at_most(const char *const *words, int count, GError **error)
{
    if (g_strv_length((char **)words) <= (guint)count)
        return true;
    return sl_fail(error, SL_ERROR_USAGE, _("%s: one word too many"), words[count]);
}

bool sl_cli_parse_integer(const char *flag, const char *text, int64_t min, int64_t max,
                          int64_t *value, GError **error)
{
    if (g_ascii_string_to_signed(text, 10, min, max, value, NULL))
        return true;
    return sl_fail(error, SL_ERROR_USAGE, _("%s: '%s' is not a whole number from %s to %s"), flag,
                   text, sl_number_format((double)min).text, sl_number_format((double)max).text);
}

bool sl_cli_parse_index(const char *flag, const char *text, int64_t *index, GError **error)
{
    return !text || !*text || sl_cli_parse_integer(flag, text, 0, INT32_MAX, index, error);
}

int sl_cli_parse_choice(const char *flag, const char *text, const char *const *choices,
                        GError **error)
{
    for (int i = 0; choices[i]; i++)
        if (g_ascii_strcasecmp(choices[i], text) == 0)
            return i;
    g_autofree char *list = g_strjoinv(", ", (char **)choices);
    sl_fail(error, SL_ERROR_USAGE, _("%s: '%s' is not one of %s"), flag, text, list);
    return -1;
}

bool sl_cli_blame(const char *flag, GError **error)
{
    g_prefix_error(error, "%s: ", flag);
    return false;
}

/* Bytes in K, KB or KiB and so on, which all mean powers of 1024; 0 for an unknown unit. */
static double bytes_per_unit(const char *unit)
{
    static const char prefixes[] = "KMGT";
    if (!*unit || g_ascii_strcasecmp(unit, "B") == 0)
        return 1;
    const char *prefix = strchr(prefixes, g_ascii_toupper(*unit));
    const char *rest = unit + 1;
    if (!prefix ||
        (*rest && g_ascii_strcasecmp(rest, "B") != 0 && g_ascii_strcasecmp(rest, "iB") != 0))
        return 0;
    return pow(1024, (double)(prefix - prefixes + 1));
}

static bool parse_memory(const char *text, size_t *memory, GError **error)
{
    size_t digits = strspn(text, "0123456789. ");
    g_autofree char *number = g_strndup(text, digits);
    double count;
    double bytes = sl_number_parse(number, &count) ? count * bytes_per_unit(text + digits) : 0;
    if (bytes < 1 || bytes >= (double)SIZE_MAX)
        return sl_fail(error, SL_ERROR_USAGE, _("--memory: '%s' is not a size such as 512M or 8G"),
                       text);
    *memory = (size_t)bytes;
    return true;
}

bool sl_cli_engine_options(const SlCliEngineFlags *given, SlEngineOptions *options, GError **error)
{
    *options = (SlEngineOptions){0};
    if (given->backend && !sl_backend_parse(given->backend, &options->backend, error))
        return sl_cli_blame("--backend", error);
    if (given->device && strchr(given->device, ','))
        return sl_fail(error, SL_ERROR_USAGE, _("--device: only run and batch take several"));
    int64_t device = 0, threads = 0;
    if (given->device &&
        !sl_cli_parse_integer("--device", given->device, 0, MAX_DEVICE, &device, error))
        return false;
    if (given->threads &&
        !sl_cli_parse_integer("--threads", given->threads, 1, MAX_THREADS, &threads, error))
        return false;
    options->device = (int)device;
    options->threads = (int)threads;
    return !given->memory || parse_memory(given->memory, &options->memory, error);
}

bool sl_cli_open_options(const SlCliInputFlags *given, const SlRecipe *recipe,
                         SlOpenOptions *options, GError **error)
{
    *options = (SlOpenOptions){.dataset = given->dataset,
                               .axes = given->axes,
                               .raw = given->raw,
                               .recorded = recipe ? sl_recipe_open_record(recipe) : NULL};
    return (!given->pixel_size ||
            sl_open_options_set(options, "pixel-size", given->pixel_size, error)) &&
           (!given->kind || sl_open_options_set(options, "kind", given->kind, error));
}

SlSource *sl_cli_open_input(const char *name, const SlCliInputFlags *given, const SlRecipe *recipe,
                            GError **error)
{
    if (!name) {
        sl_fail(error, SL_ERROR_USAGE, _("INPUT is missing: give a file, a folder or sample:NAME"));
        return NULL;
    }
    SlOpenOptions options;
    return sl_cli_open_options(given, recipe, &options, error)
               ? sl_source_open(name, &options, error)
               : NULL;
}

bool sl_cli_parse_dtype(const char *text, SlDtype *dtype, GError **error)
{
    static const SlDtype dtypes[] = {SL_DTYPE_UINT8, SL_DTYPE_UINT16, SL_DTYPE_FLOAT32};
    int choice =
        sl_cli_parse_choice("--dtype", text, SL_CHOICES("uint8", "uint16", "float32"), error);
    if (choice >= 0)
        *dtype = dtypes[choice];
    return choice >= 0;
}

SlRecipe *sl_cli_build_recipe(const char *path, const char *input, const char *const *steps,
                              GError **error)
{
    g_autoptr(SlRecipe) recipe = path ? sl_recipe_open(path, input, error) : sl_recipe_new();
    if (!recipe || !sl_recipe_append_words(recipe, steps, error) ||
        !sl_recipe_check_names(recipe, error))
        return NULL;
    return g_steal_pointer(&recipe);
}
