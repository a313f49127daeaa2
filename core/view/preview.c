/* The exact result is always tried first. That attempt ends when it comes to a step that is known
 * to be slow, or that turns out to be, and the next attempt has that step reduced. So a result in
 * the cache is never previewed, and quick steps before a slow one are computed once. A volume has
 * previews of its own: it fills in, and is first drawn coarsely. */
#include "core/view/preview.h"

#include "core/engine/evaluate.h"

#include <stdatomic.h>

#define SLOW_MS 30.0
/* A GPU is to keep up with the display. */
#define SLOW_ON_GPU_MS 15.0
/* A solver's preview has merged away the noise that its prior is there to remove, so it is shown
 * only where the exact result takes longer than the rest after a preview would. So is that of a
 * painted step, whose strokes need the exact edges. */
#define SLOW_SOLVER_ON_GPU_MS 50.0
/* Reducing a step further needs a new copy of its input, which one late preview does not justify.
 */
#define SLOW_PREVIEW_MS 55.0
/* On a GPU, a step's first run also loads its code and makes its plans. So it counts as slow only
 * after two slow runs in a row, or once it has taken this long. */
#define SURELY_SLOW_MS 200.0
/* A launch cannot be cancelled, so after a preview a GPU waits this long for a slider's next move.
 * Moves come once a display frame, and a frame or two may pass without one. */
#define REST_US 50000
#define POLL_US 250
/* What a step's preview should take. Its time falls with the square of the factor. */
#define AIM_MS 12.0
#define FIRST_FACTOR 4
#define MAX_FACTOR 32
/* Attempts that may run out of time before the exact result is simply waited for. */
#define MAX_OVERRUNS 3
/* An iteration's first states are rougher than the preview, so they do not replace it. */
#define QUIET_US 500000
#define NO_STEP (SL_STEP_INPUT - 1)

typedef struct {
    const SlRenderer *renderer;
    SlPreviews *previews;
    const SlRecipe *recipe;
    const SlMonitor *monitor;
    SlFrameFunc on_partial;
    bool is_cuda;
    int reductions[SL_RECIPE_MAX_STEPS]; /* of this attempt; 0 for none */
    int overruns;
    bool is_exact;
    bool is_watched; /* slow steps end the attempt */
    int64_t quiet_until_us;

    /* Polled by the kernels' threads. */
    atomic_int step, slow_step;
    _Atomic int64_t step_start_us;
} Attempt;

static bool is_known_slow(const Attempt *attempt, int step)
{
    return attempt->previews->steps[step].factor > 0 && attempt->reductions[step] == 0;
}

static double step_ms(const Attempt *attempt)
{
    return (double)(g_get_monotonic_time() - attempt->step_start_us) / 1e3;
}

static bool is_cancelled(void *data, int step)
{
    Attempt *attempt = data;
    const SlMonitor *monitor = attempt->monitor;
    if (attempt->slow_step != NO_STEP ||
        (monitor->is_cancelled && monitor->is_cancelled(monitor->data, step)))
        return true;
    if (!attempt->is_watched || attempt->renderer->is_on_volume)
        return false;
    if (attempt->step != step) {
        attempt->step_start_us = g_get_monotonic_time();
        attempt->step = step;
    }
    if (step < 0 || sl_recipe_step(attempt->recipe, step)->op->preview == SL_PREVIEW_NONE ||
        attempt->previews->steps[step].is_refused)
        return false;
    double limit = attempt->reductions[step] > 0 ? SLOW_PREVIEW_MS : SLOW_MS;
    if (is_known_slow(attempt, step) ||
        step_ms(attempt) > (attempt->is_cuda ? SURELY_SLOW_MS : limit))
        attempt->slow_step = step;
    return attempt->slow_step != NO_STEP;
}

static void pass_progress(void *data, int step, double fraction)
{
    const Attempt *attempt = data;
    bool is_lengthy = attempt->is_exact && attempt->step == step && step_ms(attempt) > SLOW_MS;
    if (attempt->monitor->progress &&
        (is_lengthy || !attempt->is_watched || attempt->renderer->is_on_volume))
        attempt->monitor->progress(attempt->monitor->data, step, fraction);
}

static void pass_partial(SlFrame *frame, void *data)
{
    const Attempt *attempt = data;
    if (g_get_monotonic_time() >= attempt->quiet_until_us)
        attempt->on_partial(frame, attempt->monitor->data);
    else
        sl_frame_free(frame);
}

static SlFrame *render(SlRenderer *renderer, const SlRequest *request, Attempt *attempt,
                       bool is_exact)
{
    attempt->step = attempt->slow_step = NO_STEP;
    attempt->is_exact = is_exact;
    renderer->engine->downsampling = is_exact ? NULL : attempt->reductions;
    SlFrame *frame = sl_renderer_render(renderer, request,
                                        &(SlMonitor){is_cancelled, pass_progress, NULL, attempt},
                                        is_exact ? pass_partial : NULL);
    renderer->engine->downsampling = NULL;
    return frame;
}

static void refuse_previews(Attempt *attempt)
{
    for (int step = 0; step < sl_recipe_length(attempt->recipe); step++)
        attempt->previews->steps[step].is_refused |= attempt->reductions[step] > 0;
}

/* Returns false if no quicker attempt is left. */
static bool reduce_slow_step(Attempt *attempt)
{
    int step = attempt->slow_step, *factor = &attempt->previews->steps[step].factor;
    if (!is_known_slow(attempt, step)) {
        if (*factor == MAX_FACTOR) {
            attempt->previews->steps[step].is_refused = true;
            return false;
        }
        *factor = MAX(2 * *factor, FIRST_FACTOR);
        attempt->overruns++;
    }
    attempt->reductions[step] = *factor;
    return attempt->overruns <= MAX_OVERRUNS;
}

/* Numbers come from the full resolution only, so a preview has none from its first reduced step. */
static void show_preview(SlFrame *frame, Attempt *attempt)
{
    for (int step = 0; step < sl_recipe_length(frame->recipe); step++) {
        frame->downsampling = MAX(frame->downsampling, attempt->reductions[step]);
        if (frame->downsampling > 1)
            g_clear_pointer(&frame->steps[step].findings, sl_findings_unref);
    }
    frame->is_partial = true;
    attempt->quiet_until_us = g_get_monotonic_time() + QUIET_US;
    attempt->on_partial(frame, attempt->monitor->data);
}

static void rest(const SlMonitor *monitor, int step)
{
    int64_t end = g_get_monotonic_time() + REST_US;
    while (monitor->is_cancelled && !monitor->is_cancelled(monitor->data, step) &&
           g_get_monotonic_time() < end)
        g_usleep(POLL_US);
}

static void learn_times(SlPreviews *previews, const SlFrame *exact, bool is_cuda)
{
    for (int step = 0; step < sl_recipe_length(exact->recipe); step++) {
        const SlStepReport *report = &exact->steps[step];
        if (!report->was_computed || !report->findings)
            continue;
        int factor = 2;
        while (factor < MAX_FACTOR && report->findings->diagnostics.ms > AIM_MS * factor * factor)
            factor *= 2;
        int *known = &previews->steps[step].factor;
        const SlOp *op = sl_recipe_step(exact->recipe, step)->op;
        bool is_solver = op->gives == SL_KIND_VOLUME && op->hooks.iterations_key;
        double on_gpu = is_solver || op->hooks.paint ? SLOW_SOLVER_ON_GPU_MS : SLOW_ON_GPU_MS;
        double limit = is_cuda ? on_gpu : SLOW_MS;
        bool is_slow = report->findings->diagnostics.ms > limit;
        bool is_credible = !is_cuda || previews->steps[step].was_slow;
        /* It comes down by halves, since an attempt may have shown that the estimate is too low. */
        *known = is_slow && is_credible ? MAX(factor, *known / 2) : 0;
        previews->steps[step].was_slow = is_slow;
        previews->steps[step].is_refused &= *known > 0;
    }
}

static void forget_other_steps(SlPreviews *previews, const SlRecipe *recipe)
{
    for (int step = 0; step < sl_recipe_length(recipe); step++) {
        if (previews->steps[step].op == sl_recipe_step(recipe, step)->op)
            continue;
        memset(&previews->steps[step], 0, sizeof previews->steps[step]);
        previews->steps[step].op = sl_recipe_step(recipe, step)->op;
    }
}

SlFrame *sl_renderer_render_with_preview(SlRenderer *renderer, SlPreviews *previews,
                                         const SlRequest *request, const SlMonitor *monitor,
                                         SlFrameFunc on_partial)
{
    forget_other_steps(previews, request->recipe);
    Attempt attempt = {renderer,          previews,   request->recipe,
                       monitor,           on_partial, renderer->engine->device->is_cuda,
                       .is_watched = true};
    SlFrame *frame = render(renderer, request, &attempt, true);
    if (!frame && attempt.slow_step != NO_STEP) {
        while (!frame && attempt.slow_step != NO_STEP && reduce_slow_step(&attempt))
            frame = render(renderer, request, &attempt, false);
        sl_renderer_clear(renderer); /* so that no value is read from a preview */
        if (frame && frame->error) {
            refuse_previews(&attempt);
            sl_frame_free(frame);
        } else if (frame) {
            show_preview(frame, &attempt);
            if (attempt.is_cuda)
                rest(monitor, request->view.content.step);
        }
        attempt.is_watched = false;
        frame = render(renderer, request, &attempt, true);
    }
    if (frame && !renderer->is_on_volume)
        learn_times(previews, frame, attempt.is_cuda);
    return frame;
}
