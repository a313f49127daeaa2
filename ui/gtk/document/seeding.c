#include "ui/gtk/document/seeding.h"

#include "core/data/number.h"
#include "core/engine/evaluate.h"

#define SEED_DIGITS 6
#define MAX_CHANNELS 32

static char *format_seed(const double *mean, int channels)
{
    GString *text = g_string_new(NULL);
    for (int c = 0; c < channels; c++)
        g_string_append_printf(text, c > 0 ? ",%s" : "%s",
                               sl_number_format_digits(mean[c], SEED_DIGITS).text);
    return g_string_free(text, FALSE);
}

static GStrv list_seeds(const SlStep *step)
{
    return g_strsplit(sl_step_text(step, step->op->hooks.seeds_key), ";", 0);
}

static bool is_at(const char *seed, const double *mean, int channels)
{
    g_auto(GStrv) words = g_strsplit(seed, ",", 0);
    bool is_same = (int)g_strv_length(words) == channels;
    for (int c = 0; is_same && c < channels; c++)
        is_same = g_ascii_strtod(words[c], NULL) == mean[c];
    return is_same;
}

int sl_document_find_seed(SlDocument *self, int index, const double *mean, int channels)
{
    g_auto(GStrv) seeds = list_seeds(sl_model_get_step(self->model, index));
    int seed = 0;
    while (seeds[seed] && !is_at(seeds[seed], mean, channels))
        seed++;
    return seed;
}

void sl_document_set_seed(SlDocument *self, int index, int seed, const double *mean, int channels)
{
    g_autoptr(SlRecipe) recipe = sl_recipe_copy(sl_model_get_recipe(self->model));
    SlStep *step = sl_recipe_step(recipe, index);
    g_auto(GStrv) seeds = list_seeds(step);
    g_autofree char *own = format_seed(mean, channels);
    int known = (int)g_strv_length(seeds), count = known + (seed >= known);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, i > 0 ? ";%s" : "%s", i == MIN(seed, known) ? own : seeds[i]);
    const SlHooks *hooks = &step->op->hooks;
    double classes = fmax(sl_step_number(step, hooks->classes_key), count);
    if (sl_step_set(step, hooks->seeds_key, text->str, NULL) &&
        sl_step_set(step, hooks->classes_key, sl_number_format(classes).text, NULL))
        sl_model_set_recipe(self->model, recipe,
                            MAX(index, sl_model_get_view(self->model).content.step));
}

typedef struct {
    GWeakRef document;
    SlRequest request;
    int index;
    const SlOp *op;
    SlPoint pixel;
    int channels; /* 0 until they are read */
    double mean[MAX_CHANNELS];
} Click;

static void free_click(void *data)
{
    g_weak_ref_clear(&((Click *)data)->document);
    sl_request_unref(&((Click *)data)->request);
    g_free(data);
}

/* The mean of the 3 x 3 pixels, which has less of their noise. */
static SlStatus read_mean(Click *click, SlEvaluation *evaluation, const SlNode *node)
{
    SlShape shape = node->info.shape;
    SlContent content = click->request.view.content;
    SlSpan rows = sl_span_grow((SlSpan){(int64_t)click->pixel.y, 1}, 1, 1, shape.y);
    SlSpan columns = sl_span_grow((SlSpan){(int64_t)click->pixel.x, 1}, 1, 1, shape.x);
    if (shape.c > MAX_CHANNELS || sl_kind_holds_labels(node->info.kind) || rows.count < 1 ||
        columns.count < 1)
        return SL_FAILED;
    SL_BLOCK block = {0};
    SL_TRY(sl_evaluate(evaluation, node, (SlBox){content.t, {content.z, 1}, rows}, &block));
    float values[MAX_CHANNELS * 9];
    size_t bytes = (size_t)columns.count * sizeof(float);
    SlCopy copy = {values, (const float *)block.data + columns.start,
                   bytes,  (size_t)(shape.c * rows.count),
                   bytes,  (size_t)shape.x * sizeof(float)};
    SL_TRY(block.device->methods->copy(block.device, &copy));
    int64_t each = rows.count * columns.count;
    for (int64_t i = 0; i < shape.c * each; i++)
        click->mean[i / each] += values[i] / (double)each;
    click->channels = (int)shape.c;
    return SL_OK;
}

static void read_in_worker(SlEngine *engine, const SlMonitor *monitor, GTask *task)
{
    Click *click = g_task_get_task_data(task);
    g_auto(SlEvaluation) evaluation;
    sl_evaluation_begin(&evaluation, engine, click->request.input, click->request.recipe, monitor);
    const SlNode *node = sl_plan_node(evaluation.plan, click->index);
    g_task_return_boolean(task, node && read_mean(click, &evaluation, node->input) == SL_OK);
}

static void on_read(G_GNUC_UNUSED GObject *source, GAsyncResult *result, G_GNUC_UNUSED void *data)
{
    Click *click = g_task_get_task_data(G_TASK(result));
    g_autoptr(SlDocument) self = g_weak_ref_get(&click->document);
    const SlStep *step = self ? sl_model_get_step(self->model, click->index) : NULL;
    if (step && step->op == click->op && click->channels > 0 &&
        sl_model_get_input(self->model) == click->request.input)
        sl_document_set_seed(self, click->index, INT_MAX, click->mean, click->channels);
}

void sl_document_seed_at(SlDocument *self, int index, SlPoint pixel)
{
    Click *click = g_new(Click, 1);
    *click = (Click){.request = sl_scheduler_get_request(self->scheduler),
                     .index = index,
                     .op = sl_model_get_step(self->model, index)->op,
                     .pixel = pixel};
    click->request.view = sl_scheduler_get_frame(self->scheduler)->view;
    sl_request_ref(&click->request);
    g_weak_ref_init(&click->document, self);
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_read, NULL);
    g_task_set_task_data(task, click, free_click);
    sl_scheduler_run(self->scheduler, task, read_in_worker);
}
