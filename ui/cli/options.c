#include "ui/cli/options.h"

#include "core/data/number.h"
#include "core/recipe/embedded-recipe.h"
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

/* Reads the flag at argv[*at], and moves *at on to its value if that is the next word. */
static bool read_flag(const SlCliSyntax *syntax, char **argv, int *at, GError **error)
{
    const char *word = argv[*at];
    const char *equals = strchr(word, '=');
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    const SlCliFlag *flag = find_flag(syntax, name);
    if (!flag)
        return sl_fail(error, SL_ERROR_USAGE, _("%s: no such flag; see '%s %s --help'"), name,
                       SL_CLI_NAME, argv[0]);
    if (*flag->value)
        return sl_fail(error, SL_ERROR_USAGE, _("%s: given twice"), name);
    if (!flag->placeholder) {
        *flag->value = flag->name;
        return !equals || sl_fail(error, SL_ERROR_USAGE, _("%s: takes no value"), name);
    }
    const char *next = argv[*at + 1];
    if (equals)
        *flag->value = equals + 1;
    else if (next && !g_str_has_prefix(next, "--") && !find_flag(syntax, next))
        *flag->value = argv[++*at];
    if (!*flag->value || !**flag->value)
        return sl_fail(error, SL_ERROR_USAGE, _("%s: needs a value: %s"), name, flag->placeholder);
    return true;
}

const char **sl_cli_parse(const SlCliSyntax *syntax, int argc, char **argv, GError **error)
{
    g_autofree const char **words = g_new0(const char *, argc);
    int count = 0;
    bool reads_flags = true;
    for (int at = 1; at < argc; at++) {
        const char *word = argv[at];
        if (!reads_flags || word[0] != '-') {
            words[count++] = word;
        } else if (g_str_equal(word, "--")) {
            reads_flags = false;
        } else if (sl_cli_is_help(word)) {
            print_help(syntax);
            exit(sl_cli_finish(EXIT_SUCCESS));
        } else if (!read_flag(syntax, argv, &at, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&words);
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

bool sl_cli_open_options(const SlCliInputFlags *given, SlOpenOptions *options, GError **error)
{
    *options = (SlOpenOptions){.dataset = given->dataset, .axes = given->axes, .raw = given->raw};
    return !given->pixel_size ||
           sl_pixel_size_parse(given->pixel_size, &options->pixel_size, error);
}

SlSource *sl_cli_open_input(const char *name, const SlCliInputFlags *given, GError **error)
{
    if (!name) {
        sl_fail(error, SL_ERROR_USAGE, _("INPUT is missing: give a file, a folder or sample:NAME"));
        return NULL;
    }
    SlOpenOptions options;
    return sl_cli_open_options(given, &options, error) ? sl_source_open(name, &options, error)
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
