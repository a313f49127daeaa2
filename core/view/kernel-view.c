#include "core/view/kernel-view.h"

#include "core/data/number.h"
#include "core/engine/block.h"
#include "core/engine/evaluate.h"
#include "core/ops/common/filtering.h"
#include "core/view/scene.h"

#include <complex.h>

bool sl_step_has_kernel(const SlStep *step)
{
    return step && !step->is_bypassed && step->op->hooks.filter;
}

SlStencil *sl_step_stencil(const SlStep *step, bool is_as_applied)
{
    g_autofree SlStencil *stencil =
        step->op->hooks.filter->stencil(step->params, is_as_applied, SL_KERNEL_VIEW_SIDE);
    if (!stencil || MAX(stencil->width, stencil->height) > SL_KERNEL_VIEW_SIDE)
        return NULL;
    return g_steal_pointer(&stencil);
}

char *sl_stencil_format(const SlStencil *stencil)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < stencil->width * stencil->height; i++) {
        if (i > 0)
            g_string_append_c(text, i % stencil->width ? ',' : ';');
        g_string_append(text, sl_number_format(stencil->weights[i]).text);
    }
    return g_string_free(text, FALSE);
}

SlStencil *sl_stencil_resize(const SlStencil *stencil, int side)
{
    SlStencil *resized = sl_stencil_new(side, side);
    for (int i = 0; i < side * side; i++) {
        int x = i % side - side / 2 + stencil->width / 2;
        int y = i / side - side / 2 + stencil->height / 2;
        bool is_inside = x >= 0 && x < stencil->width && y >= 0 && y < stencil->height;
        resized->weights[i] = is_inside ? stencil->weights[y * stencil->width + x] : 0;
    }
    return resized;
}

SlStencil *sl_stencil_response(const SlStencil *stencil)
{
    enum {
        PERIOD = SL_RESPONSE_SIDE - 1
    };
    double complex turns[PERIOD];
    for (int i = 0; i < PERIOD; i++)
        turns[i] = cexp(-2 * G_PI * I * i / PERIOD);
    SlStencil *response = sl_stencil_new(SL_RESPONSE_SIDE, SL_RESPONSE_SIDE);
    for (int u = 0; u < SL_RESPONSE_SIDE; u++) {
        double complex rows[SL_KERNEL_VIEW_SIDE] = {0};
        for (int y = 0; y < stencil->height; y++)
            for (int x = 0; x < stencil->width; x++)
                rows[y] +=
                    stencil->weights[y * stencil->width + x] * turns[(u + PERIOD / 2) * x % PERIOD];
        for (int v = 0; v < SL_RESPONSE_SIDE; v++) {
            double complex sum = 0;
            for (int y = 0; y < stencil->height; y++)
                sum += rows[y] * turns[(v + PERIOD / 2) * y % PERIOD];
            response->weights[v * SL_RESPONSE_SIDE + u] = cabs(sum);
        }
    }
    return response;
}

void sl_neighbourhood_free(SlNeighbourhood *neighbourhood)
{
    g_free(neighbourhood->values);
    g_free(neighbourhood->weights);
    g_free(neighbourhood);
}

static SlStatus read_values(SlNeighbourhood *around, SlFilterLayout layout, const SlScene *input)
{
    SlStencil *values = around->values;
    SlShape shape = input->info.shape;
    SlBorder border = (SlBorder)layout.border;
    int left = (int)around->x - (values->width - 1) / (layout.is_full ? 1 : 2);
    int top = (int)around->y - (values->height - 1) / (layout.is_full ? 1 : 2);
    const float *plane =
        (const float *)input->block.data + input->view.content.channel * shape.x * shape.y;
    g_autofree float *row = g_new(float, shape.x);
    for (int j = 0; j < values->height; j++) {
        int y = sl_border_index(top + j, (int)shape.y, border);
        if (y >= 0)
            SL_TRY(sl_device_copy(input->block.device, row, plane + y * shape.x,
                                  shape.x * sizeof *row));
        for (int i = 0; i < values->width; i++) {
            int x = sl_border_index(left + i, (int)shape.x, border);
            values->weights[j * values->width + i] = x < 0 || y < 0 ? 0 : row[x];
        }
    }
    return SL_OK;
}

SlNeighbourhood *sl_neighbourhood_read(SlEngine *engine, const SlRequest *request,
                                       const SlMonitor *monitor, int64_t x, int64_t y)
{
    const SlStep *step = sl_recipe_step(request->recipe, request->view.content.step);
    g_auto(SlEvaluation) evaluation;
    sl_evaluation_begin(&evaluation, engine, request->input, request->recipe, monitor);
    const SlNode *node = sl_plan_node(evaluation.plan, request->view.content.step);
    g_autofree SlStencil *stencil = sl_step_stencil(step, true);
    if (!node || !stencil || x < 0 || x >= node->info.shape.x || y < 0 || y >= node->info.shape.y)
        return NULL;
    SlFilterLayout layout = step->op->hooks.filter->layout(node);
    if (layout.spans_slices)
        return NULL;
    SlView view = request->view;
    g_auto(SlScene) input =
        sl_scene_choose(node->input, (SlView){.content.show = SL_SHOW_RESULT,
                                              .content.t = view.content.t,
                                              .content.z = view.content.z,
                                              .content.channel = view.content.channel});
    if (sl_scene_load(&input, &evaluation) != SL_OK ||
        (sl_kind_holds_labels(input.info.kind) &&
         sl_block_convert_labels(&input.block, sl_box_samples(input.box, input.info.shape)) !=
             SL_OK))
        return NULL;

    SlNeighbourhood *around = g_new(SlNeighbourhood, 1);
    *around = (SlNeighbourhood){x, y, sl_stencil_new(stencil->width, stencil->height),
                                sl_stencil_new(stencil->width, stencil->height), 0};
    if (read_values(around, layout, &input) != SL_OK) {
        sl_neighbourhood_free(around);
        return NULL;
    }
    int count = stencil->width * stencil->height;
    for (int i = 0; i < count; i++) {
        around->weights->weights[i] = stencil->weights[count - 1 - i]; /* convolution flips it */
        around->sum += around->weights->weights[i] * around->values->weights[i];
    }
    return around;
}
