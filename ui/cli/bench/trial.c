#include "ui/cli/bench/trial.h"

#include "core/data/number.h"
#include "core/data/strokes.h"
#include "core/io/write.h"
#include "core/recipe/recipe-words.h"

#include <glib/gstdio.h>

#define FIRST_STROKES 12
#define STROKE_POINTS 16

void sl_trial_clear(SlBenchTrial *trial)
{
    sl_engine_forget(trial->setup->engine);
    if (trial->setup->reference)
        sl_engine_forget(trial->setup->reference);
    g_clear_pointer(&trial->recipe, sl_recipe_unref);
    if (trial->folder) {
        (void)g_remove(trial->path);
        (void)g_rmdir(trial->folder);
    }
    g_free(trial->path);
    g_free(trial->folder);
}

const SlNode *sl_trial_node(const SlEvaluation *evaluation, int step, GError **error)
{
    const SlNode *node = sl_plan_node(evaluation->plan, step);
    if (!node)
        sl_fail(error, SL_ERROR_DATA, "%s", sl_plan_error(evaluation->plan, step, NULL)->message);
    return node;
}

bool sl_bench_save(const char *path, const SlImageInfo *info, const void *samples, GError **error)
{
    g_autoptr(SlOutput) output = sl_output_new(path, error);
    g_autoptr(SlWriter) writer =
        output ? sl_writer_new(output, &sl_npy_format, info, (SlEncoding){0}, error) : NULL;
    return writer && sl_writer_append(writer, samples, info->shape.z, error) &&
           sl_writer_finish(writer, error) && sl_output_commit(output, error);
}

static bool name_file(SlBenchTrial *trial, const char *name, GError **error)
{
    if (trial->setup->folder) {
        trial->path = g_strdup_printf("%s/%s-%s", trial->setup->folder, trial->bench.name, name);
        return true;
    }
    trial->folder = g_dir_make_tmp("slicelens-XXXXXX", error);
    trial->path = trial->folder ? g_build_filename(trial->folder, name, NULL) : NULL;
    return trial->path != NULL;
}

/* From a 64th to a 16th of the picture's side. */
static bool write_boxes(SlBenchTrial *trial, int side, GError **error)
{
    g_autoptr(GString) text = g_string_new("x,y,width,height\n");
    for (int i = 0; i < 4 * trial->bench.box_count; i++) {
        double share = sl_random_uniform(0, i);
        g_string_append_printf(
            text, i % 4 < 3 ? "%d," : "%d\n",
            (int)(i % 4 < 2 ? share * side * 15 / 16 : (1 + 3 * share) * side / 64));
    }
    return name_file(trial, "boxes.csv", error) &&
           g_file_set_contents(trial->path, text->str, -1, error);
}

static bool write_kernel(SlBenchTrial *trial, GError **error)
{
    int64_t side = trial->bench.kernel_side;
    if (!name_file(trial, "kernel.npy", error))
        return false;
    g_autofree float *weights = g_new(float, side *side);
    for (int64_t i = 0; i < side * side; i++)
        weights[i] = (float)sl_random_uniform(0, i);
    SlImageInfo info = {.shape = {1, 1, 1, side, side}};
    return sl_bench_save(trial->path, &info, weights, error);
}

bool sl_trial_make_recipe(SlBenchTrial *trial, GError **error)
{
    int side = trial->setup->side;
    if (!trial->path && ((trial->bench.kernel_side > 0 && !write_kernel(trial, error)) ||
                         (trial->bench.box_count > 0 && !write_boxes(trial, side, error))))
        return false;
    int bins = side / 2, angles = bins * 3 / 4;
    g_auto(GStrv) words = g_strsplit(trial->bench.steps, " ", 0);
    for (int i = 0; words[i]; i++) {
        GString *word = g_string_new(words[i]);
        g_string_replace(word, "SIDE", sl_number_format(side).text, 0);
        g_string_replace(word, "PHOTONS",
                         sl_number_format(fmax(round(1e7 * pow(side / 4096.0, 4)), 100)).text, 0);
        g_string_replace(word, "ANGLES", sl_number_format(angles).text, 0);
        g_string_replace(word, "CENTER", sl_number_format((bins - 1) / 2.0).text, 0);
        g_string_replace(word, "AXIS",
                         sl_number_format((double)(trial->input->info.shape.x - 1) / 2).text, 0);
        if (trial->path)
            g_string_replace(word, trial->bench.box_count > 0 ? "BOXES" : "KERNEL", trial->path, 0);
        g_free(words[i]);
        words[i] = g_string_free(word, FALSE);
    }
    g_clear_pointer(&trial->recipe, sl_recipe_unref);
    trial->recipe = sl_recipe_new();
    return sl_recipe_append_words(trial->recipe, (const char *const *)words, error);
}

/* The first call paints a dozen, of three classes in turn. */
static bool add_stroke(const SlBenchTrial *trial, SlStep *step, const SlParam *param,
                       GError **error)
{
    g_autoptr(GString) text = g_string_new(sl_param_text(param, step->params));
    g_autoptr(GArray) strokes = sl_strokes_parse(text->str, NULL);
    double side = (double)trial->input->info.shape.x;
    for (guint i = strokes->len; i < MAX(strokes->len + 1, FIRST_STROKES); i++) {
        double xy[2 * STROKE_POINTS];
        for (int j = 0; j < 2 * STROKE_POINTS; j++)
            xy[j] = round(j < 2 ? side * sl_random_uniform(j, i)
                                : xy[j - 2] + 16 * (sl_random_uniform(2 + j % 2, i) - 0.5));
        sl_strokes_append(text,
                          &(SlStroke){1 + (int)(i % 3), 4, .points = STROKE_POINTS, .xy = xy});
    }
    return sl_step_set(step, param->key, text->str, error);
}

bool sl_trial_move_parameter(SlBenchTrial *trial, GError **error)
{
    const SlBenchCase *bench = &trial->bench;
    if (!bench->moving)
        return true;
    SlRecipe *moved = sl_recipe_copy(trial->recipe);
    sl_recipe_unref(trial->recipe);
    trial->recipe = moved;
    SlStep *step = sl_recipe_step(moved, bench->moving_step);
    const SlParam *param = sl_op_find_param(step->op, bench->moving, NULL);
    if (param->type == SL_PARAM_TEXT)
        return add_stroke(trial, step, param, error);
    double value = sl_param_number(param, step->params);
    if (value + bench->increment > param->max)
        return sl_trial_make_recipe(trial, error);
    return sl_step_set(step, bench->moving, sl_number_format(value + bench->increment).text, error);
}
