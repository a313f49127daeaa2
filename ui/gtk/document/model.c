#include "ui/gtk/document/model.h"

#include "ui/gtk/document/signals.h"

/* The display range that was set for a step, while another is in view. */
typedef struct {
    const SlOp *op; /* NULL for the input */
    SlContent content;
    SlStyle style;
    SlVolumeLook look;
} KeptRange;

#define KEPT_RANGES (SL_RECIPE_MAX_STEPS + 1)

struct _SlModel {
    GObject parent_instance;
    SlSource *input;
    SlLocation *location;
    SlRecipe *recipe;
    SlView view;
    KeptRange *ranges; /* the input's, then each step's */
    SlViewport viewport;
    SlOutlineShape drawn_shape; /* while the view shows SL_SHOW_INPUT */
};

G_DEFINE_FINAL_TYPE(SlModel, sl_model, G_TYPE_OBJECT)

SlSource *sl_model_get_input(SlModel *self)
{
    return self->input;
}

SlLocation *sl_model_get_location(SlModel *self)
{
    return self->location;
}

SlRecipe *sl_model_get_recipe(SlModel *self)
{
    return self->recipe;
}

SlView sl_model_get_view(SlModel *self)
{
    return self->view;
}

SlViewport sl_model_get_viewport(SlModel *self)
{
    return self->viewport;
}

SlWorkspace sl_model_get_workspace(SlModel *self)
{
    return (SlWorkspace){self->location, self->recipe, self->view, self->viewport};
}

int sl_model_count_steps(SlModel *self)
{
    return sl_recipe_length(self->recipe);
}

const SlStep *sl_model_get_step(SlModel *self, int index)
{
    bool exists = index >= 0 && index < sl_model_count_steps(self);
    return exists ? sl_recipe_step(self->recipe, index) : NULL;
}

const SlParam *sl_model_get_point_param(SlModel *self)
{
    const SlStep *step = sl_model_get_step(self, self->view.content.step);
    for (int i = 0; step && !step->is_bypassed && i < step->op->param_count; i++) {
        const SlParam *param = &step->op->params[i];
        if (param->type == SL_PARAM_POINT && sl_param_applies(param, step->params))
            return param;
    }
    return NULL;
}

SlState *sl_model_copy_state(SlModel *self)
{
    SlState *state = g_new(SlState, 1);
    *state = (SlState){sl_source_ref(self->input), sl_location_ref(self->location),
                       sl_recipe_ref(self->recipe), self->view, self->viewport};
    if (sl_model_is_drawing(self, NULL))
        state->view.content.show = SL_SHOW_AUTO;
    return state;
}

void sl_state_free(SlState *state)
{
    sl_source_unref(state->input);
    sl_location_unref(state->location);
    sl_recipe_unref(state->recipe);
    g_free(state);
}

static void announce(SlModel *self, bool has_new_recipe, bool has_new_view)
{
    g_signal_emit_by_name(self, "invalidated");
    if (has_new_recipe)
        g_signal_emit_by_name(self, "recipe-changed");
    if (has_new_view)
        g_signal_emit_by_name(self, "view-changed");
    g_signal_emit_by_name(self, "edited");
}

void sl_model_set_state(SlModel *self, const SlState *state)
{
    g_autoptr(SlSource) input = self->input;
    g_autoptr(SlLocation) location = self->location;
    g_autoptr(SlRecipe) recipe = self->recipe;
    self->input = sl_source_ref(state->input);
    self->location = sl_location_ref(state->location);
    self->recipe = sl_recipe_ref(state->recipe);
    SlCamera camera = self->view.volume.camera;
    self->view = state->view;
    if (self->input == input)
        self->view.volume.camera = camera;
    if (self->input != input || !recipe || !sl_recipe_equal(recipe, self->recipe))
        memset(self->ranges, 0, KEPT_RANGES * sizeof *self->ranges);
    if (self->input != input) {
        SlViewport viewport = state->viewport;
        viewport.width = self->viewport.width;
        viewport.height = self->viewport.height;
        self->viewport = viewport;
        g_signal_emit_by_name(self, "input-changed");
    }
    announce(self, self->recipe != recipe, true);
}

static const SlOp *op_at(const SlRecipe *recipe, int step)
{
    return step >= 0 && step < sl_recipe_length(recipe) ? sl_recipe_step(recipe, step)->op : NULL;
}

static void keep_range(SlModel *self)
{
    SlContent content = self->view.content;
    if (content.show != SL_SHOW_INPUT)
        self->ranges[content.step + 1] = (KeptRange){op_at(self->recipe, content.step), content,
                                                     self->view.style, self->view.volume.look};
}

/* Ranges follow their steps past one that was added or removed. */
static void shift_ranges(SlModel *self, const SlRecipe *earlier)
{
    int added = sl_recipe_length(self->recipe) - sl_recipe_length(earlier);
    int first = sl_recipe_common_steps(earlier, self->recipe) + 1;
    int from = first + MAX(-added, 0), to = first + MAX(added, 0);
    memmove(self->ranges + to, self->ranges + from,
            (size_t)(KEPT_RANGES - MAX(from, to)) * sizeof *self->ranges);
    memset(self->ranges + first, 0, (size_t)(to - first) * sizeof *self->ranges);
}

/* A range chosen for one step's values means nothing for another's, so each has its own. */
static SlView view_of_step(const SlModel *self, int step, SlShow show)
{
    SlView view = self->view;
    view.content.step = step;
    view.content.show = show;
    sl_style_forget_ranges(&view.style);
    view.volume.look = (SlVolumeLook){0};
    const KeptRange *kept = &self->ranges[step + 1];
    if (kept->op != op_at(self->recipe, step) || kept->content.show != show ||
        kept->content.compare != view.content.compare)
        return view;
    SlView own = {.content = kept->content, .style = kept->style, .volume.look = kept->look};
    sl_view_choose_channel(&own, view.content.channel);
    view.volume.look = own.volume.look;
    view.style.has_range = own.style.has_range;
    view.style.low = own.style.low;
    view.style.high = own.style.high;
    memcpy(view.style.channel_ranges, own.style.channel_ranges, sizeof own.style.channel_ranges);
    return view;
}

static bool has_moved(int step, const SlRecipe *earlier, const SlRecipe *recipe)
{
    return step >= sl_recipe_common_steps(earlier, recipe) &&
           (sl_recipe_length(earlier) != sl_recipe_length(recipe) ||
            sl_recipe_step(earlier, step)->op != sl_recipe_step(recipe, step)->op);
}

void sl_model_set_recipe(SlModel *self, SlRecipe *recipe, int step_in_view)
{
    keep_range(self);
    g_autoptr(SlRecipe) earlier = self->recipe;
    self->recipe = sl_recipe_ref(recipe);
    shift_ranges(self, earlier);
    int step = CLAMP(step_in_view, SL_STEP_INPUT, sl_recipe_length(recipe) - 1);
    bool view_changes = step != self->view.content.step ||
                        (step != SL_STEP_INPUT &&
                         sl_recipe_step(recipe, step)->op != sl_recipe_step(earlier, step)->op);
    if (view_changes)
        self->view = view_of_step(self, step, SL_SHOW_AUTO);
    if (has_moved(self->view.content.reference, earlier, recipe)) {
        self->view.content.reference = SL_STEP_BEFORE;
        view_changes = true;
    }
    announce(self, true, view_changes);
}

void sl_model_set_view(SlModel *self, SlView view)
{
    self->view = view;
    announce(self, false, true);
}

void sl_model_set_viewport(SlModel *self, SlViewport viewport)
{
    self->viewport = viewport;
    g_signal_emit_by_name(self, "viewport-changed");
}

void sl_model_show_step(SlModel *self, int step, SlShow show)
{
    keep_range(self);
    sl_model_set_view(self, view_of_step(self, step, show));
}

void sl_model_show(SlModel *self, SlShow show)
{
    sl_model_show_step(self, self->view.content.step, show);
}

void sl_model_start_drawing(SlModel *self, int step, SlOutlineShape shape)
{
    if (sl_model_is_drawing(self, NULL))
        sl_model_show_step(self, step, SL_SHOW_AUTO); /* ends the shape that was begun */
    keep_range(self);
    SlView view = view_of_step(self, step, SL_SHOW_INPUT);
    view.content.overlays = true;
    view.content.plane = SL_PLANE_XY;
    view.volume.mode = SL_MODE_SLICE;
    view.content.compare = SL_COMPARE_OFF;
    self->drawn_shape = shape;
    sl_model_set_view(self, view);
}

bool sl_model_is_drawing(SlModel *self, SlOutlineShape *shape)
{
    if (shape)
        *shape = self->drawn_shape;
    return self->view.content.show == SL_SHOW_INPUT;
}

static void sl_model_finalize(GObject *object)
{
    SlModel *self = SL_MODEL(object);
    g_clear_pointer(&self->input, sl_source_unref);
    g_clear_pointer(&self->location, sl_location_unref);
    sl_recipe_unref(self->recipe);
    g_free(self->ranges);
    G_OBJECT_CLASS(sl_model_parent_class)->finalize(object);
}

static void sl_model_class_init(SlModelClass *class)
{
    static const char *const signals[] = {"input-changed", "invalidated", "recipe-changed",
                                          "view-changed",  "edited",      "viewport-changed"};
    G_OBJECT_CLASS(class)->finalize = sl_model_finalize;
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sl_signal_add(class, signals[i], 0, G_TYPE_NONE);
}

static void sl_model_init(SlModel *self)
{
    self->recipe = sl_recipe_new();
    self->ranges = g_new0(KeptRange, KEPT_RANGES);
    self->view.content = (SlContent){
        .step = SL_STEP_INPUT, .z = SL_MIDDLE_SLICE, .overlays = true, .reference = SL_STEP_BEFORE};
    self->view.volume = sl_volume_view_initial();
}

SlModel *sl_model_new(void)
{
    return g_object_new(SL_TYPE_MODEL, NULL);
}
