/* `run`: turns words and flags into one export. */
#include "core/data/number.h"
#include "core/export/estimate.h"
#include "core/io/formats/formats.h"
#include "core/io/text/csv.h"
#include "core/jobs/volume-shard.h"
#include "core/ops/tomography/scan-recipe.h"
#include "core/recipe/recipe-words.h"
#include "ui/cli/commands.h"
#include "ui/cli/interrupt.h"
#include "ui/cli/picture-flags.h"
#include "ui/cli/print.h"
#include "ui/cli/progress.h"
#include "ui/cli/workers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *recipe, *image, *table, *report, *saved_recipe, *measurements;
    const char *plot, *plot_columns;
    const char *slices, *dtype, *shard, *sweep, *dry_run;
    SlCliPictureFlags picture;
    SlCliInputFlags input;
    SlCliEngineFlags engine;
} Flags;

static const char **parse_flags(int argc, char **argv, Flags *given, GError **error)
{
    const SlCliFlag flags[] = {
        {"--recipe", "FILE",
         N_("Run the steps in this recipe, or exported PNG or TIFF, first; auto takes those that "
            "suit a scan"),
         &given->recipe, NULL},
        {"-o", "FILE", N_("Write the last image, as .tif, .h5, .png or any that 'formats' lists"),
         &given->image, "--output"},
        {"--table", "FILE", N_("Write the last table as CSV"), &given->table, NULL},
        {"--plot", "FILE", N_("Plot the last table, as .png, .pdf or .svg"), &given->plot, NULL},
        {"--plot-columns", "X[,Y]", N_("Plot the histogram of X, or Y against X"),
         &given->plot_columns, NULL},
        {"--measurements", "FILE", N_("Write what the marks measure as CSV"), &given->measurements,
         NULL},
        {"--report", "FILE", N_("Write each step's time and values as JSON"), &given->report, NULL},
        {"--save-recipe", "FILE", N_("Write the steps as a recipe"), &given->saved_recipe, NULL},
        {"--slices", "A:B", N_("Only slices A to B of the result, without B"), &given->slices,
         NULL},
        SL_CLI_DTYPE_FLAG(given->dtype),
        {"--sweep", "STEP.KEY=FROM:TO:COUNT", N_("Run for a range of a parameter's values"),
         &given->sweep, NULL},
        SL_CLI_PICTURE_FLAGS(given->picture),
        SL_CLI_INPUT_FLAGS(given->input),
        SL_CLI_ENGINE_FLAGS(given->engine),
        {"--shard", "K/N|auto", N_("Only the Kth of N blocks of slices, from 0"), &given->shard,
         NULL},
        {"--dry-run", NULL, N_("Only say how much memory and disk it takes"), &given->dry_run,
         NULL},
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

/* Fills in all but the input and the recipe. */
static bool parse_job(const Flags *given, SlExport *job, GPtrArray *notes, GError **error)
{
    job->image_path = given->image;
    job->table_path = given->table;
    job->plot_path = given->plot;
    job->plot_columns = g_intern_string(given->plot_columns);
    job->report_path = given->report;
    job->measurements_path = given->measurements;
    job->recipe_path = given->saved_recipe;
    job->recipe_file = given->recipe;
    return (!given->slices || parse_slices(given->slices, &job->slices, error)) &&
           (!given->dtype || sl_cli_parse_dtype(given->dtype, &job->dtype, error)) &&
           sl_cli_parse_picture(&given->picture, job, notes, error);
}

/* As "em: center=296", which can be typed back as a parameter. */
static void print_values(const SlStep *step, const SlFindings *findings)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (guint i = 0; i < findings->results.values->len; i++) {
        SlNamedValue named = g_array_index(findings->results.values, SlNamedValue, i);
        if (isfinite(named.value))
            g_string_append_printf(words, " %s=%s", named.name, sl_number_format(named.value).text);
    }
    const char *name = step->name ? step->name : step->op->id;
    if (findings->diagnostics.reading)
        sl_cli_tell(name, findings->diagnostics.reading);
    if (words->len > 0)
        printf("%s:%s\n", name, words->str);
}

static void print_table(const SlTable *table)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (int64_t row = SL_CSV_HEADER; table && row < table->rows; row++) {
        sl_csv_append_row(g_string_truncate(line, 0), table, row);
        (void)fputs(line->str, stdout);
    }
}

static void print_findings(const SlExport *job, const GPtrArray *findings)
{
    if (job->sweep.count > 0 && !job->table_path)
        print_table(sl_export_last_table(findings));
    for (guint i = 0; i < findings->len && job->sweep.count == 0; i++)
        if (findings->pdata[i])
            print_values(sl_recipe_step(job->recipe, (int)i), findings->pdata[i]);
}

static void tell_share(const SlShardOutcome *outcome)
{
    SlShard shard = outcome->shard;
    g_autofree char *subject =
        g_strdup_printf(_("shard %lld/%lld"), (long long)shard.index, (long long)shard.count);
    g_autofree char *own =
        outcome->slices.count == 0
            ? g_strdup(_("no slices are left for it"))
            : g_strdup_printf(outcome->findings ? _("slices %lld:%lld are done")
                                                : _("slices %lld:%lld were finished earlier"),
                              (long long)outcome->slices.start,
                              (long long)sl_span_end(outcome->slices));
    g_autofree char *line =
        g_strdup_printf(outcome->waiting == 0 ? _("%s; the result is complete")
                                              : _("%s; shards that the result waits for: %lld"),
                        own, (long long)outcome->waiting);
    sl_cli_tell(subject, line);
}

static void show_progress(void *data, G_GNUC_UNUSED int step, double fraction)
{
    sl_cli_progress_show(data, fraction);
}

/* A terminal is told of a long job unasked. A log is not, so that a failure stays one line. */
static bool tell_estimate(SlEngine *engine, const SlExport *job, bool is_dry,
                          const SlMonitor *monitor, GError **error)
{
    SlEstimate estimate;
    if (!sl_engine_estimate(engine, job, monitor, &estimate, error) ||
        (is_dry && !sl_check_disk(job->image_path, estimate.output_bytes, error)))
        return false;
    g_autofree char *line = sl_estimate_describe(&estimate);
    sl_cli_progress_erase(monitor->data);
    if (is_dry)
        puts(line);
    else if (estimate.output_bytes > 0 && estimate.slab < estimate.slices.count)
        sl_cli_tell(job->image_path, line);
    return true;
}

/* Without shards, the outcome is the findings alone. */
static bool carry_out(const Flags *given, const SlExport *job, SlShard shard, SlEngine *engine,
                      GPtrArray *notes, SlShardOutcome *outcome, GError **error)
{
    g_auto(SlCliProgress) progress = sl_cli_progress_start();
    const SlMonitor monitor = {sl_interrupt_is_pending, show_progress, NULL, &progress};
    sl_interrupt_catch();
    if (given->dry_run)
        return tell_estimate(engine, job, true, &monitor, error);
    if (progress.is_shown && !given->sweep && !tell_estimate(engine, job, false, &monitor, error))
        return false;
    SlOpenOptions open;
    if (given->shard)
        return sl_cli_open_options(&given->input, job->recipe, &open, error) &&
               sl_volume_shard_run(engine, job, &open, shard, &monitor, notes, outcome, error);
    outcome->findings = sl_engine_export(engine, job, &monitor, notes, error);
    return outcome->findings != NULL;
}

/* Shards may be given a folder for their TIFFs. NULL if `image` is none. */
static char *path_in_folder(const char *image)
{
    g_autofree char *name = g_path_get_basename(image);
    bool is_folder = !strchr(name, '.') || g_str_has_suffix(image, G_DIR_SEPARATOR_S) ||
                     g_file_test(image, G_FILE_TEST_IS_DIR);
    const SlFormat *format = NULL;
    bool is_store = sl_format_for_output(image, &format, NULL) && format->find_in_folder;
    return is_folder && !is_store ? g_build_filename(image, "slice.tif", NULL) : NULL;
}

/* The steps that the window proposes, then those of the words after the input. */
static SlRecipe *propose_recipe(const Flags *given, const char *const *words, SlSource **input,
                                GString *said, GError **error)
{
    g_autoptr(SlRecipe) none = sl_recipe_new();
    *input = sl_cli_open_input(words[0], &given->input, none, error);
    if (!*input)
        return NULL;
    if ((*input)->info.kind != SL_KIND_PROJECTIONS && (*input)->info.kind != SL_KIND_SINOGRAM) {
        sl_fail(
            error, SL_ERROR_DATA,
            _("--recipe auto: %s is not marked as a scan; if it is one, add --kind projections"),
            words[0]);
        return NULL;
    }
    const char *message;
    g_autoptr(SlRecipe) recipe = sl_scan_recipe_new(*input, &message);
    g_string_printf(said, "%s:", message);
    for (int i = 0; i < sl_recipe_length(recipe); i++)
        g_string_append_printf(said, " %s", sl_recipe_step(recipe, i)->op->id);
    if (!sl_recipe_append_words(recipe, words + 1, error) || !sl_recipe_check_names(recipe, error))
        return NULL;
    return g_steal_pointer(&recipe);
}

static bool run(int argc, char **argv, GError **error)
{
    Flags given = {0};
    SlExport job = {0};
    SlCliWorkers workers;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autofree const char **words = parse_flags(argc, argv, &given, error);
    g_autofree char *inner =
        words && given.shard && given.image ? path_in_folder(given.image) : NULL;
    given.image = inner ? inner : given.image;
    if (!words || !parse_job(&given, &job, notes, error) ||
        !sl_cli_parse_workers(&given.engine, given.shard, &workers, error))
        return false;
    if (given.measurements && (given.sweep || given.shard))
        return sl_fail(error, SL_ERROR_USAGE,
                       _("--measurements: they are of one picture, so not of a sweep or a shard"));
    if (given.plot && (given.sweep || given.shard))
        return sl_fail(error, SL_ERROR_USAGE,
                       _("--plot: it is of one table, so not of a sweep or a shard"));
    if (given.plot_columns && !given.plot)
        return sl_fail(error, SL_ERROR_USAGE, _("--plot-columns: name the file with --plot"));
    if (given.dry_run && given.sweep)
        return sl_fail(error, SL_ERROR_USAGE, _("--dry-run: a sweep is not estimated"));

    g_autoptr(SlSource) input = NULL;
    g_autoptr(GString) proposal = g_string_new(NULL);
    bool proposes = g_strcmp0(given.recipe, "auto") == 0;
    job.recipe_file = proposes ? NULL : job.recipe_file;
    g_autoptr(SlRecipe) recipe =
        proposes ? propose_recipe(&given, words, &input, proposal, error)
                 : sl_cli_build_recipe(given.recipe, words[0], words[0] ? words + 1 : words, error);
    if (!recipe)
        return false;
    if (given.sweep && !sl_sweep_parse(given.sweep, recipe, &job.sweep, error))
        return sl_cli_blame("--sweep", error);
    input = input ? input : sl_cli_open_input(words[0], &given.input, recipe, error);
    g_autoptr(SlDevicePool) pool =
        input ? sl_device_pool_new(&workers.options, workers.devices, workers.count, error) : NULL;
    if (!pool)
        return false;

    job.input = input;
    job.recipe = recipe;
    job.view.content.step = sl_recipe_length(recipe) - 1;
    SlShardOutcome outcome = {0};
    if (!carry_out(&given, &job, workers.shard, sl_device_pool_engine(pool), notes, &outcome,
                   error))
        return false;
    g_autoptr(GPtrArray) findings = outcome.findings;
    sl_cli_announce_backend(&workers.options, sl_device_pool_engine(pool));
    g_autoptr(GPtrArray) warnings = sl_source_list_warnings(input);
    sl_cli_warn_all(warnings);
    sl_cli_warn_all(notes);
    if (proposes)
        sl_cli_tell("--recipe auto", proposal->str);
    if (findings)
        print_findings(&job, findings);
    if (given.shard && !given.dry_run)
        tell_share(&outcome);
    return true;
}

int sl_cli_run(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    return run(argc, argv, &error) ? EXIT_SUCCESS : sl_cli_fail(error);
}
