/* `run`: turns words and flags into one export. */
#include "core/data/number.h"
#include "core/engine/export.h"
#include "core/engine/recipe-file.h"
#include "core/engine/recipe-stamp.h"
#include "core/io/stamp.h"
#include "core/io/text.h"
#include "ui/cli/commands.h"
#include "ui/cli/interrupt.h"
#include "ui/cli/options.h"
#include "ui/cli/picture-flags.h"
#include "ui/cli/print.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

typedef struct {
    const char *recipe, *image, *table, *report, *saved_recipe;
    const char *slices, *dtype, *shard, *sweep;
    SlCliPictureFlags picture;
    SlCliInputFlags input;
    SlCliEngineFlags engine;
} Flags;

static const char **parse_flags(int argc, char **argv, Flags *given, GError **error)
{
    const SlCliFlag flags[] = {
        {"--recipe", "FILE", N_("Run the steps in this recipe, or exported PNG or TIFF, first"),
         &given->recipe, NULL},
        {"-o", "FILE", N_("Write the last image: .npy, .tif, .h5, .png, .pdf or .svg"),
         &given->image, "--output"},
        {"--table", "FILE", N_("Write the last table as CSV"), &given->table, NULL},
        {"--report", "FILE", N_("Write each step's time and values as JSON"), &given->report, NULL},
        {"--save-recipe", "FILE", N_("Write the steps as a recipe"), &given->saved_recipe, NULL},
        {"--slices", "A:B", N_("Only slices A to B of the result, without B"), &given->slices,
         NULL},
        {"--dtype", "uint8|uint16|float32", N_("How -o stores values"), &given->dtype, NULL},
        {"--sweep", "STEP.KEY=FROM:TO:COUNT", N_("Run for a range of a parameter's values"),
         &given->sweep, NULL},
        SL_CLI_PICTURE_FLAGS(given->picture),
        SL_CLI_INPUT_FLAGS(given->input),
        SL_CLI_ENGINE_FLAGS(given->engine),
        {"--shard", "K/N", NULL, &given->shard, NULL},
    };
    const SlCliSyntax syntax = {
        N_("run INPUT [STEP...] [FLAG...]"),
        N_("INPUT is a file, a folder of numbered images, or sample:NAME.\n"
           "A word without = starts a step, and key=value words set its parameters:\n\n"
           "  slicelens-cli run scan.h5 flat-field minus-log em iterations=50 -o slices.tif\n\n"
           "'slicelens-cli ops' lists the steps."),
        flags, G_N_ELEMENTS(flags)};
    return sl_cli_parse(&syntax, argc, argv, error);
}

static bool parse_slices(const char *text, SlSpan *slices, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text, ":", 0);
    if (g_strv_length(ends) != 2)
        return sl_fail(error, SL_ERROR_USAGE, _("--slices: '%s' is not A:B; slice 5 alone is 5:6"),
                       text);
    int64_t end = 0;
    if (!sl_cli_parse_index("--slices", ends[0], &slices->start, error) ||
        !sl_cli_parse_index("--slices", ends[1], &end, error))
        return false;
    if (!*ends[1])
        return true;
    slices->count = end - slices->start;
    return slices->count > 0 ||
           sl_fail(error, SL_ERROR_USAGE, _("--slices: %s is empty, as B is left out"), text);
}

static bool parse_dtype(const char *text, SlDtype *dtype, GError **error)
{
    static const SlDtype dtypes[] = {SL_DTYPE_UINT8, SL_DTYPE_UINT16, SL_DTYPE_FLOAT32};
    int choice =
        sl_cli_parse_choice("--dtype", text, SL_CHOICES("uint8", "uint16", "float32"), error);
    if (choice >= 0)
        *dtype = dtypes[choice];
    return choice >= 0;
}

/* One output would silently replace the other. */
static bool check_distinct_outputs(const Flags *given, GError **error)
{
    const char *paths[] = {given->image, given->table, given->report, given->saved_recipe};
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (paths[i] && !g_hash_table_add(seen, g_canonicalize_filename(paths[i], NULL)))
            return sl_fail(error, SL_ERROR_USAGE, _("%s: named for two outputs"), paths[i]);
    return true;
}

/* Fills in all but the input and the recipe. */
static bool parse_job(const Flags *given, SlExport *job, GPtrArray *notes, GError **error)
{
    if (given->shard)
        return sl_fail(error, SL_ERROR_USAGE, _("--shard: not available yet; use --slices"));
    job->image_path = given->image;
    job->table_path = given->table;
    job->report_path = given->report;
    job->recipe_path = given->saved_recipe;
    return check_distinct_outputs(given, error) &&
           (!given->slices || parse_slices(given->slices, &job->slices, error)) &&
           (!given->dtype || parse_dtype(given->dtype, &job->dtype, error)) &&
           sl_cli_parse_picture(&given->picture, job, notes, error);
}

static SlRecipe *build_recipe(const char *path, const char *input, const char *const *steps,
                              GError **error)
{
    g_autoptr(SlRecipe) recipe = !path ? sl_recipe_new()
                                 : sl_stamp_can_be_in(path)
                                     ? sl_stamp_load(path, input, NULL, error)
                                     : sl_recipe_load(path, error);
    if (!recipe || !sl_recipe_append_words(recipe, steps, error) ||
        !sl_recipe_check_names(recipe, error))
        return NULL;
    return g_steal_pointer(&recipe);
}

static void show_progress(void *data, G_GNUC_UNUSED int step, double fraction)
{
    int *shown = data;
    int percent = (int)(100 * fraction);
    if (percent != *shown)
        (void)fprintf(stderr, ERASE_LINE "%d%%", percent);
    *shown = percent;
}

static GPtrArray *export_with_progress(SlEngine *engine, const SlExport *job, GPtrArray *notes,
                                       GError **error)
{
    int shown_percent = 0;
    const SlMonitor monitor = {.is_cancelled = sl_interrupt_is_pending,
                               .progress = isatty(STDERR_FILENO) ? show_progress : NULL,
                               .data = &shown_percent};
    sl_interrupt_catch();
    GPtrArray *findings = sl_engine_export(engine, job, &monitor, notes, error);
    if (monitor.progress)
        (void)fputs(ERASE_LINE, stderr);
    return findings;
}

/* As "em: center=296", which can be typed back as a parameter. */
static void print_values(const SlStep *step, const SlFindings *findings)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (guint i = 0; i < findings->values->len; i++) {
        SlNamedValue named = g_array_index(findings->values, SlNamedValue, i);
        if (isfinite(named.value))
            g_string_append_printf(words, " %s=%s", named.name, sl_number_format(named.value).text);
    }
    const char *name = step->name ? step->name : step->op->id;
    if (findings->reading)
        sl_cli_tell(name, findings->reading);
    if (words->len > 0)
        printf("%s:%s\n", name, words->str);
}

static void print_table(const SlFindings *findings)
{
    g_autofree char *csv = findings->table ? sl_table_to_csv(findings->table) : NULL;
    (void)fputs(csv ? csv : "", stdout);
}

static bool run(int argc, char **argv, GError **error)
{
    Flags given = {0};
    SlExport job = {0};
    SlEngineOptions options;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autofree const char **words = parse_flags(argc, argv, &given, error);
    if (!words || !parse_job(&given, &job, notes, error) ||
        !sl_cli_engine_options(&given.engine, &options, error))
        return false;

    g_autoptr(SlRecipe) recipe =
        build_recipe(given.recipe, words[0], words[0] ? words + 1 : words, error);
    if (!recipe)
        return false;
    if (given.sweep && !sl_sweep_parse(given.sweep, recipe, &job.sweep, error))
        return sl_cli_blame("--sweep", error);
    g_autoptr(SlSource) input = sl_cli_open_input(words[0], &given.input, error);
    if (!input)
        return false;
    g_autoptr(SlEngine) engine = sl_engine_new(&options, error);
    if (!engine)
        return false;

    job.input = input;
    job.recipe = recipe;
    job.view.step = sl_recipe_length(recipe) - 1;
    g_autoptr(GPtrArray) findings = export_with_progress(engine, &job, notes, error);
    if (!findings)
        return false;

    sl_cli_announce_backend(&options, engine);
    sl_cli_warn_all(input->warnings);
    sl_cli_warn_all(notes);
    if (given.sweep && !given.table)
        print_table(findings->pdata[0]);
    for (guint i = 0; i < findings->len && !given.sweep; i++)
        if (findings->pdata[i])
            print_values(sl_recipe_step(recipe, (int)i), findings->pdata[i]);
    return true;
}

int sl_cli_run(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    return run(argc, argv, &error) ? EXIT_SUCCESS : sl_cli_fail(error);
}
