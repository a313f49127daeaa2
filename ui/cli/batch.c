/* `batch`: one recipe on many inputs. */
#include "core/jobs/batch.h"
#include "core/io/formats/formats.h"
#include "ui/cli/commands.h"
#include "ui/cli/interrupt.h"
#include "ui/cli/picture-flags.h"
#include "ui/cli/print.h"
#include "ui/cli/progress.h"
#include "ui/cli/workers.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *recipe, *folder, *format, *dtype, *force, *shard;
    SlCliPictureFlags picture;
    SlCliInputFlags input;
    SlCliEngineFlags engine;
} Flags;

/* The choices of --format. */
static GStrv list_extensions(void)
{
    g_autofree const SlFormat **formats = sl_list_output_formats();
    GPtrArray *words = g_ptr_array_new();
    for (const SlFormat **format = formats; *format; format++) {
        g_auto(GStrv) own = g_strsplit((*format)->written_as, " ", -1);
        for (char **word = own; *word; word++)
            g_ptr_array_add(words, g_strdup(*word));
    }
    g_ptr_array_add(words, g_strdup("none"));
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, FALSE);
}

static const char **parse_flags(int argc, char **argv, Flags *given, GError **error)
{
    g_auto(GStrv) extensions = list_extensions();
    g_autofree char *choices = g_strjoinv("|", extensions);
    const SlCliFlag flags[] = {
        {"--recipe", "FILE", N_("The steps"), &given->recipe, NULL},
        {"--out-dir", "DIR", N_("Where the results and summary.csv go"), &given->folder, NULL},
        {"--format", choices, N_("Of the images (default: tif)"), &given->format, NULL},
        {"--force", NULL, N_("Also redo what is finished"), &given->force, NULL},
        {"--shard", "K/N|auto", N_("Only inputs K, K+N, K+2N and so on, from 0"), &given->shard,
         NULL},
        SL_CLI_DTYPE_FLAG(given->dtype),
        SL_CLI_PICTURE_FLAGS(given->picture),
        SL_CLI_INPUT_FLAGS(given->input),
        SL_CLI_ENGINE_FLAGS(given->engine),
    };
    const SlCliSyntax syntax = {
        N_("batch --recipe FILE --out-dir DIR [FLAG...] INPUT..."),
        N_("Each input gets its image, table and report, and a row in summary.csv with its\n"
           "values or its error. A second run skips what is finished with the same recipe."),
        flags, G_N_ELEMENTS(flags)};
    return sl_cli_parse(&syntax, argc, argv, error);
}

static bool parse_format(const char *text, const char **extension, GError **error)
{
    g_auto(GStrv) choices = list_extensions();
    int choice =
        sl_cli_parse_choice("--format", text ? text : "tif", (const char *const *)choices, error);
    *extension = choice >= 0 && choices[choice + 1] ? g_intern_string(choices[choice]) : NULL;
    return choice >= 0;
}

static bool parse_batch(const Flags *given, SlBatch *batch, GError **error)
{
    if (!given->recipe || !given->folder || !batch->inputs[0])
        return sl_fail(error, SL_ERROR_USAGE, _("%s is missing; see '%s batch --help'"),
                       !given->recipe   ? "--recipe"
                       : !given->folder ? "--out-dir"
                                        : "INPUT",
                       SL_CLI_NAME);
    if (given->picture.numbered)
        return sl_fail(error, SL_ERROR_USAGE,
                       _("--numbered: a batch writes one image for each input"));
    batch->folder = given->folder;
    batch->is_forced = given->force != NULL;
    if (!parse_format(given->format, &batch->extension, error) ||
        !sl_cli_open_options(&given->input, NULL, &batch->open, error) ||
        (given->dtype && !sl_cli_parse_dtype(given->dtype, &batch->job.dtype, error)))
        return false;
    /* The name only tells which of the flags have no effect. */
    g_autofree char *name = batch->extension ? g_strconcat(".", batch->extension, NULL) : NULL;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    batch->job.image_path = name;
    bool is_valid = sl_cli_parse_picture(&given->picture, &batch->job, notes, error);
    batch->job.image_path = NULL;
    if (is_valid)
        sl_cli_warn_all(notes);
    return is_valid;
}

static void show_progress(void *data, double fraction)
{
    sl_cli_progress_show(data, fraction);
}

static void tell_about(const SlCheckpoint *checkpoint, const char *heading, const char *message)
{
    g_autofree char *line =
        g_strconcat(checkpoint->input, ": ", sl_checkpoint_cause(checkpoint, message), NULL);
    sl_cli_tell(heading, line);
}

static void tell_outcome(void *data, G_GNUC_UNUSED const char *input,
                         const SlCheckpoint *checkpoint, bool was_skipped)
{
    sl_cli_progress_erase(data);
    if (checkpoint->error)
        tell_about(checkpoint, _("failed"), checkpoint->error);
    for (guint i = 0; i < checkpoint->warnings->len && !was_skipped && !checkpoint->error; i++)
        tell_about(checkpoint, _("warning"), checkpoint->warnings->pdata[i]);
}

static bool run_batch(int argc, char **argv, SlBatchCounts *counts, GError **error)
{
    Flags given = {0};
    SlCliWorkers workers;
    g_autofree const char **inputs = parse_flags(argc, argv, &given, error);
    SlBatch batch = {.inputs = inputs,
                     .is_cancelled = sl_interrupt_is_pending,
                     .progress = show_progress,
                     .finished = tell_outcome};
    if (!inputs || !parse_batch(&given, &batch, error) ||
        !sl_cli_parse_workers(&given.engine, given.shard, &workers, error) ||
        !sl_shard_check(workers.shard, error))
        return false;
    g_autoptr(SlRecipe) recipe =
        sl_cli_build_recipe(given.recipe, inputs[0], SL_CHOICES(NULL), error);
    g_autoptr(SlDevicePool) pool =
        recipe ? sl_device_pool_new(&workers.options, workers.devices, workers.count, error) : NULL;
    if (!pool)
        return false;

    SlCliProgress progress = sl_cli_progress_start();
    batch.data = &progress;
    batch.shard = workers.shard;
    batch.open.recorded = sl_recipe_open_record(recipe);
    batch.job.recipe = recipe;
    batch.job.recipe_file = given.recipe;
    batch.job.view.content.step = sl_recipe_length(recipe) - 1;
    sl_interrupt_catch();
    bool is_complete = sl_batch_run(pool, &batch, counts, error);
    sl_cli_progress_erase(&progress);
    if (!is_complete)
        return false;
    sl_cli_announce_backend(&workers.options, sl_device_pool_engine(pool));
    g_autofree char *outcome = sl_batch_counts_describe(*counts);
    puts(outcome);
    return true;
}

int sl_cli_batch(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    SlBatchCounts counts;
    if (!run_batch(argc, argv, &counts, &error))
        return sl_cli_fail(error);
    return counts.failed > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
