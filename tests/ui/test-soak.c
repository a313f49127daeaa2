/* Random edits, opens and cancels, most of them while the worker is busy. SLICELENS_SOAK_ACTIONS
 * sets their number, and SLICELENS_SOAK_SEED chooses another series. */
#include "core/data/number.h"
#include "core/ops/registry.h"
#include "tests/ui/driver.h"
#include "tests/ui/images.h"
#include "tests/ui/suites.h"
#include "ui/gtk/document/edits.h"

#include <malloc.h>
#include <math.h>
#include <unistd.h>

#define MAX_STEPS 5
#define CHECKPOINTS 10
#define MEBIBYTE (1024.0 * 1024)
/* For what is bounded but comes and goes: glyphs, FFT plans, the history of edits. */
#define HEAP_ALLOWANCE (12 * MEBIBYTE)

typedef struct {
    SlDriver *driver;
    SlDocument *document;
    GRand *random;
    GPtrArray *inputs;
} Soak;

static int draw(Soak *soak, int64_t count)
{
    return g_rand_int_range(soak->random, 0, (int)MAX(count, 1));
}

static float discs(int64_t x, int64_t y, int64_t z)
{
    return (hypot((double)(x % 24) - 11, (double)(y % 20) - 9) < 6 ? 150.0F : 20.0F) +
           (float)((x * 7 + y * 13 + z * 29) % 17);
}

static float discs_with_holes(int64_t x, int64_t y, int64_t z)
{
    return x * y % 97 == 5 ? (const float[]){NAN, INFINITY, -INFINITY}[x % 3] : discs(x, y, z);
}

static GPtrArray *make_inputs(void)
{
    GPtrArray *inputs = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(inputs, sl_test_write_image("plane.npy", 150, 110, 1, discs));
    g_ptr_array_add(inputs, sl_test_write_image("stack.npy", 48, 9, 30, discs));
    g_ptr_array_add(inputs, sl_test_write_image("holes.npy", 61, 47, 2, discs_with_holes));
    g_ptr_array_add(inputs, sl_test_write_image("color.npy", 3, 70, 50, discs));
    g_ptr_array_add(inputs, sl_test_write_image("dot.npy", 1, 1, 1, discs));
    g_ptr_array_add(inputs, g_strdup("sample:scan"));
    g_ptr_array_add(inputs, sl_test_scratch_path("absent.npy"));
    char *cut = sl_test_write_image("cut.npy", 50, 50, 1, discs);
    g_assert_no_errno(truncate(cut, 1000));
    g_ptr_array_add(inputs, cut);
    return inputs;
}

static void remove_step(Soak *soak)
{
    int steps = sl_model_count_steps(soak->document->model);
    if (steps > 0)
        sl_document_remove_step(soak->document, draw(soak, steps));
}

static void add_step(Soak *soak)
{
    while (sl_model_count_steps(soak->document->model) >= MAX_STEPS)
        remove_step(soak);
    sl_document_add_step(soak->document, sl_op_get(draw(soak, sl_op_count())), NULL);
}

static void move_step(Soak *soak)
{
    int steps = sl_model_count_steps(soak->document->model), from = draw(soak, steps);
    if (steps > 1)
        sl_document_move_step(soak->document, from, draw(soak, steps));
}

static SlNumberText draw_number(Soak *soak, const SlParam *param)
{
    double share = CLAMP(g_rand_double_range(soak->random, -0.1, 1.1), 0, 1);
    double low = param->slider_min, high = param->slider_max;
    double value =
        param->is_logarithmic ? low * pow(high / low, share) : low + (high - low) * share;
    return sl_number_format(param->type == SL_PARAM_INTEGER ? round(value) : value);
}

static char *draw_value(Soak *soak, const SlParam *param)
{
    static const char *const texts[] = {"", "@input", "rect:2,3,17,9", "1,2;3,4", "0:360", "v*v"};
    if (param->choices)
        return g_strdup(param->choices[draw(soak, g_strv_length((char **)param->choices))]);
    if (param->type == SL_PARAM_TEXT)
        return g_strdup(texts[draw(soak, G_N_ELEMENTS(texts))]);
    if (param->type == SL_PARAM_BOOLEAN)
        return g_strdup(draw(soak, 2) ? "true" : "false");
    SlNumberText first = draw_number(soak, param), second = draw_number(soak, param);
    return g_strconcat(first.text, param->type == SL_PARAM_POINT ? "," : NULL, second.text, NULL);
}

static void set_param(Soak *soak)
{
    int index = draw(soak, sl_model_count_steps(soak->document->model));
    const SlStep *step = sl_model_get_step(soak->document->model, index);
    if (!step || step->op->param_count == 0)
        return;
    const SlParam *param = &step->op->params[draw(soak, step->op->param_count)];
    g_autofree char *text = draw_value(soak, param);
    sl_document_set_param(soak->document, index, param->key, text, NULL);
}

static void change_view(Soak *soak)
{
    SlView view = sl_model_get_view(soak->document->model);
    int steps = sl_model_count_steps(soak->document->model);
    view.content.step = draw(soak, steps + 1) + SL_STEP_INPUT;
    view.content.show = draw(soak, SL_SHOW_SINOGRAM + 1);
    view.content.plane = draw(soak, SL_PLANE_YZ + 1);
    view.style.label_style = draw(soak, SL_LABELS_OUTLINE + 1);
    view.content.compare = draw(soak, SL_COMPARE_DIFFERENCE + 1);
    view.content.reference = draw(soak, steps + 2) + SL_STEP_BEFORE;
    view.volume.mode = draw(soak, 3) == 0 ? draw(soak, SL_MODE_TRANSLUCENT + 1) : SL_MODE_SLICE;
    view.style.is_log = draw(soak, 2);
    view.style.trims = draw(soak, 2);
    view.panes.explains = draw(soak, 2);
    sl_content_choose_slice(&view.content, draw(soak, 30), 0);
    sl_model_set_view(soak->document->model, view);
    sl_pointer_probe(soak->document->pointer, draw(soak, 60), 3);
}

static void use_action(Soak *soak)
{
    static const char *const names[] = {"win.undo", "win.undo", "win.redo", "win.bypass-step"};
    gtk_widget_activate_action(soak->driver->window, names[draw(soak, G_N_ELEMENTS(names))], NULL);
}

static void open_input(Soak *soak)
{
    sl_opener_open(soak->document->opener, soak->inputs->pdata[draw(soak, soak->inputs->len)],
                   NULL);
}

static void export_image(Soak *soak)
{
    g_autofree char *path = sl_test_scratch_path(draw(soak, 2) ? "out.png" : "out.tif");
    sl_exporter_export_image(soak->document->exporter, path);
}

static void cancel(Soak *soak)
{
    sl_scheduler_cancel(soak->document->scheduler);
}

static void close_dialogs(Soak *soak)
{
    g_autoptr(GList) windows = gtk_window_list_toplevels();
    for (GList *each = windows; each; each = each->next)
        if (each->data != soak->driver->window)
            gtk_window_destroy(each->data);
}

static bool is_busy(Soak *soak)
{
    SlActivity activity = sl_scheduler_get_activity(soak->document->scheduler);
    return activity.is_pending || sl_opener_is_busy(soak->document->opener);
}

static void act_at_random(Soak *soak)
{
    static const struct {
        void (*act)(Soak *);
        int percent;
    } actions[] = {
        {set_param, 48}, {change_view, 14}, {add_step, 9},    {cancel, 7},    {open_input, 7},
        {use_action, 6}, {export_image, 4}, {remove_step, 3}, {move_step, 2},
    };
    size_t chosen = 0;
    for (int left = draw(soak, 100); left >= actions[chosen].percent; chosen++)
        left -= actions[chosen].percent;
    actions[chosen].act(soak);
}

static void act(Soak *soak)
{
    int frames = soak->driver->frames, waits_ms = draw(soak, 3) == 0 ? 40 : 0;
    act_at_random(soak);
    int64_t end = g_get_monotonic_time() + waits_ms * G_TIME_SPAN_MILLISECOND;
    g_main_context_iteration(NULL, FALSE);
    SL_WAIT_UNTIL(soak->driver->frames > frames || !is_busy(soak) || g_get_monotonic_time() >= end);
    close_dialogs(soak);
}

typedef struct {
    double heap;
    size_t images;
} Memory;

/* Back to the same picture, which must look as it did. */
static Memory come_to_rest(Soak *soak, GBytes **picture)
{
    SL_WAIT_UNTIL(!sl_opener_is_busy(soak->document->opener));
    cancel(soak);
    sl_document_remove_all_steps(soak->document);
    sl_model_set_view(soak->document->model, (SlView){.content.step = SL_STEP_INPUT});
    sl_driver_open(soak->driver, soak->inputs->pdata[0]);
    close_dialogs(soak);
    const SlFrame *frame = sl_driver_settle(soak->driver);
    g_assert_cmpstr(frame->error, ==, NULL);
    Memory memory = {.images = frame->device.memory_used};
    if (*picture)
        g_assert_true(sl_driver_shows(soak->driver, *picture));
    else
        *picture = sl_driver_picture(soak->driver);
    struct mallinfo2 heap = mallinfo2();
    memory.heap = (double)(heap.uordblks + heap.hblkhd);
    return memory;
}

/* Libraries and GPU code are loaded at their first use, and stay. That is no leak. */
static void use_every_operation(Soak *soak)
{
    sl_driver_open(soak->driver, soak->inputs->pdata[0]);
    for (int i = 0; i < sl_op_count(); i++) {
        sl_document_remove_all_steps(soak->document);
        sl_document_add_step(soak->document, sl_op_get(i), NULL);
        sl_driver_settle(soak->driver);
    }
}

static int setting(const char *name, int usual)
{
    return g_getenv(name) ? (int)g_ascii_strtoll(g_getenv(name), NULL, 10) : usual;
}

SL_DRIVER_TEST(test_soak)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(setting("SLICELENS_SOAK_SEED", 1));
    g_autoptr(GPtrArray) inputs = make_inputs();
    g_autoptr(GBytes) picture = NULL;
    Soak soak = {driver, driver->document, random, inputs};
    int actions = setting("SLICELENS_SOAK_ACTIONS", 300);
    driver->problems_expected = INT_MAX;
    use_every_operation(&soak);
    Memory first = come_to_rest(&soak, &picture);
    double least_heap[2] = {INFINITY, INFINITY}; /* in each half */
    for (int checkpoint = 0; checkpoint < CHECKPOINTS; checkpoint++) {
        for (int i = 0; i < actions / CHECKPOINTS; i++)
            act(&soak);
        Memory now = come_to_rest(&soak, &picture);
        g_test_message("%d actions, %d frames: heap %.1f MiB, images %zu bytes",
                       (checkpoint + 1) * (actions / CHECKPOINTS), driver->frames,
                       now.heap / MEBIBYTE, now.images);
        g_assert_cmpuint(now.images, ==, first.images);
        int half = 2 * checkpoint / CHECKPOINTS;
        least_heap[half] = fmin(least_heap[half], now.heap);
    }
    g_assert_cmpfloat(least_heap[1], <, least_heap[0] + HEAP_ALLOWANCE);
    driver->problems_expected = 0;
}

int sl_suite_soak(int argc, char **argv)
{
    sl_driver_init(&argc, &argv);
    sl_driver_add("/soak", test_soak, NULL);
    return g_test_run();
}
