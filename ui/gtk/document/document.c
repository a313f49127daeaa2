#include "ui/gtk/document/edits.h"
#include "ui/gtk/document/document-private.h"
#include "ui/gtk/document/file-watch.h"

G_DEFINE_FINAL_TYPE(SlDocument, sl_document, G_TYPE_OBJECT)

static void propose_steps(SlDocument *self)
{
    bool has_own_steps = sl_recipe_length(self->recipe) > 0 && self->recipe != self->proposal;
    if (has_own_steps || self->recipes_opening > 0)
        return;
    SlKind kind = self->input->info.kind;
    bool is_scan = kind == SL_KIND_PROJECTIONS || kind == SL_KIND_SINOGRAM;
    if (is_scan)
        sl_document_use_scan_steps(self);
    else if (sl_recipe_length(self->recipe) > 0)
        sl_document_remove_all_steps(self);
    g_clear_pointer(&self->proposal, sl_recipe_unref);
    self->proposal = sl_recipe_ref(self->recipe);
    g_signal_emit_by_name(self, "history-changed");
}

void sl_document_show_state(SlDocument *self, const SlState *state)
{
    g_autoptr(SlSource) input = self->input;
    g_autoptr(SlLocation) location = self->location;
    g_autoptr(SlRecipe) recipe = self->recipe;
    self->input = sl_source_ref(state->input);
    self->location = sl_location_ref(state->location);
    self->recipe = sl_recipe_ref(state->recipe);
    self->view = state->view;
    if (self->input != input) {
        SlViewport viewport = state->viewport;
        viewport.width = self->viewport.width;
        viewport.height = self->viewport.height;
        self->viewport = viewport;
        self->input_generation = self->generation;
        self->pointer.is_set = false;
        g_clear_pointer(&self->workspace_path, g_free);
        g_signal_emit_by_name(self, "input-changed");
    }
    sl_document_refresh(self);
    if (self->recipe != recipe)
        g_signal_emit_by_name(self, "recipe-changed");
    g_signal_emit_by_name(self, "view-changed");
    sl_document_record(self);
}

void sl_document_set_input(SlDocument *self, SlSource *input, SlLocation *location,
                           const SlWorkspace *workspace)
{
    if (self->input && !self->earlier)
        self->earlier = sl_state_new(self);
    if (workspace) {
        sl_document_show_state(self, &(SlState){input, location, workspace->recipe, workspace->view,
                                                workspace->viewport});
        return;
    }
    SlView view = self->view;
    view.content.t = view.content.channel = view.content.depth = view.style.hidden_channels = 0;
    view.content.z = SL_MIDDLE_SLICE;
    view.content.plane = SL_PLANE_XY;
    sl_style_forget_ranges(&view.style);
    sl_document_show_state(self, &(SlState){input, location, self->recipe, view, {0}});
    propose_steps(self);
}

/* A range or a mode chosen for one step's values means nothing for another's. */
static SlView view_of_step(SlView view, int step)
{
    view.content.step = step;
    view.content.show = SL_SHOW_AUTO;
    sl_style_forget_ranges(&view.style);
    return view;
}

static bool has_moved(int step, const SlRecipe *earlier, const SlRecipe *recipe)
{
    return step >= sl_recipe_common_steps(earlier, recipe) &&
           (sl_recipe_length(earlier) != sl_recipe_length(recipe) ||
            sl_recipe_step(earlier, step)->op != sl_recipe_step(recipe, step)->op);
}

void sl_document_set_recipe(SlDocument *self, SlRecipe *recipe, int step_in_view)
{
    g_autoptr(SlRecipe) earlier = self->recipe;
    self->recipe = sl_recipe_ref(recipe);
    int step = CLAMP(step_in_view, SL_STEP_INPUT, sl_recipe_length(recipe) - 1);
    bool view_changes = step != self->view.content.step ||
                        (step != SL_STEP_INPUT &&
                         sl_recipe_step(recipe, step)->op != sl_recipe_step(earlier, step)->op);
    if (view_changes)
        self->view = view_of_step(self->view, step);
    if (has_moved(self->view.content.reference, earlier, recipe)) {
        self->view.content.reference = SL_STEP_BEFORE;
        view_changes = true;
    }
    sl_document_refresh(self);
    g_signal_emit_by_name(self, "recipe-changed");
    if (view_changes)
        g_signal_emit_by_name(self, "view-changed");
    sl_document_record(self);
}

void sl_document_set_view(SlDocument *self, SlView view)
{
    self->view = view;
    sl_document_refresh(self);
    g_signal_emit_by_name(self, "view-changed");
    sl_document_record(self);
}

void sl_document_select(SlDocument *self, int step)
{
    if (step == self->view.content.step || step < SL_STEP_INPUT ||
        step >= sl_recipe_length(self->recipe))
        return;
    SlView view = view_of_step(self->view, step);
    /* Sinograms stay in view, so that they can be compared before and after a step. */
    const SlStepReport *report = sl_document_get_report(self, step);
    bool is_scan = report ? report->kind == SL_KIND_PROJECTIONS : step == SL_STEP_INPUT;
    if (is_scan && self->frame && self->frame->view.content.show == SL_SHOW_SINOGRAM)
        view.content.show = SL_SHOW_SINOGRAM;
    sl_document_set_view(self, view);
}

void sl_document_show(SlDocument *self, SlShow show)
{
    SlView view = self->view;
    view.content.show = show;
    sl_style_forget_ranges(&view.style);
    sl_document_set_view(self, view);
}

bool sl_document_shows_input_pixels(SlDocument *self)
{
    const SlFrame *frame = self->frame;
    return frame && frame->surface && frame->is_on_input &&
           frame->asked_step == self->view.content.step;
}

void sl_document_start_drawing(SlDocument *self, int step, SlOutlineShape shape)
{
    SlView view = view_of_step(self->view, step);
    if (sl_document_is_drawing(self, NULL))
        sl_document_set_view(self, view); /* ends the shape that was begun */
    view.content.show = SL_SHOW_INPUT;
    view.content.overlays = true;
    view.content.plane = SL_PLANE_XY;
    view.content.compare = SL_COMPARE_OFF;
    self->drawn_shape = shape;
    sl_document_set_view(self, view);
}

bool sl_document_is_drawing(SlDocument *self, SlOutlineShape *shape)
{
    if (shape)
        *shape = self->drawn_shape;
    return self->view.content.show == SL_SHOW_INPUT;
}

void sl_document_set_viewport(SlDocument *self, SlViewport viewport)
{
    self->viewport = viewport;
    if (self->history.present)
        self->history.present->viewport = viewport;
    /* Looking closer at a stopped result must not start it again. */
    if (!self->activity.is_stopped)
        sl_document_refresh(self);
    g_signal_emit_by_name(self, "viewport-changed");
}

void sl_document_set_inset_side(SlDocument *self, int side)
{
    self->inset_side = side;
}

void sl_document_point(SlDocument *self, SlPointer pointer)
{
    self->pointer = pointer;
    g_signal_emit_by_name(self, "pointed");
}

SlPointer sl_document_get_pointer(SlDocument *self)
{
    return self->pointer;
}

void sl_document_peek(SlDocument *self, bool is_peeking)
{
    if (is_peeking == self->is_peeking)
        return;
    self->is_peeking = is_peeking;
    if (is_peeking && !self->panel_data->reference.surface)
        sl_document_refresh(self);
    g_signal_emit_by_name(self, "view-changed");
}

bool sl_document_is_peeking(SlDocument *self)
{
    return self->is_peeking;
}

SlSource *sl_document_get_input(SlDocument *self)
{
    return self->input;
}

SlDatasetList *sl_document_get_datasets(SlDocument *self)
{
    bool is_of_input =
        self->datasets && self->input && self->datasets->serial == self->input->serial;
    return is_of_input ? self->datasets : NULL;
}

const SlFrame *sl_document_get_frame(SlDocument *self)
{
    return self->frame;
}

const SlDeviceStatus *sl_document_get_device(SlDocument *self)
{
    return self->has_device ? &self->device : NULL;
}

const SlRecipe *sl_document_get_recipe(SlDocument *self)
{
    return self->recipe;
}

SlView sl_document_get_view(SlDocument *self)
{
    return self->view;
}

SlViewport sl_document_get_viewport(SlDocument *self)
{
    return self->viewport;
}

SlActivity sl_document_get_activity(SlDocument *self)
{
    return self->activity;
}

SlProbe sl_document_get_probe(SlDocument *self)
{
    return self->probe;
}

const SlStepReport *sl_document_get_report(SlDocument *self, int step)
{
    if (!self->frame || step < 0 || step >= sl_recipe_length(self->recipe) ||
        step >= sl_recipe_length(self->frame->recipe))
        return NULL;
    for (int i = 0; i <= step; i++)
        if (sl_recipe_step(self->recipe, i)->op != sl_recipe_step(self->frame->recipe, i)->op)
            return NULL;
    return &self->frame->steps[step];
}

const SlFindings *sl_document_get_findings(SlDocument *self, int step)
{
    const SlStepReport *report = sl_document_get_report(self, step);
    return report ? report->findings : NULL;
}

static void sl_document_finalize(GObject *object)
{
    SlDocument *self = SL_DOCUMENT(object);
    g_clear_pointer(&self->worker, sl_worker_free);
    g_clear_handle_id(&self->stale_timer, g_source_remove);
    g_clear_pointer(&self->frame, sl_frame_free);
    g_clear_pointer(&self->recipe, sl_recipe_unref);
    g_clear_pointer(&self->proposal, sl_recipe_unref);
    g_clear_pointer(&self->chosen, sl_table_unref);
    g_clear_pointer(&self->datasets, sl_dataset_list_unref);
    g_clear_pointer(&self->input, sl_source_unref);
    g_clear_pointer(&self->location, sl_location_unref);
    g_clear_pointer(&self->earlier, sl_state_free);
    g_clear_pointer(&self->saved_recipe, sl_recipe_unref);
    sl_panel_data_free(self->panel_data);
    sl_history_clear(&self->history);
    g_free(self->workspace_path);
    G_OBJECT_CLASS(sl_document_parent_class)->finalize(object);
}

static void sl_document_class_init(SlDocumentClass *class)
{
    static const struct {
        const char *name;
        guint texts;
    } signals[] = {
        {"input-changed", 0},    {"recipe-changed", 0}, {"view-changed", 0},
        {"viewport-changed", 0}, {"frame-changed", 0},  {"activity-changed", 0},
        {"probed", 0},           {"row-chosen", 0},     {"notice", 1},
        {"problem", 2},          {"backend-failed", 1}, {"steps-proposed", 1},
        {"history-changed", 0},  {"pointed", 0},        {"workspace-opened", 0},
        {"undoable-notice", 1},  {"file-used", 1},
    };
    G_OBJECT_CLASS(class)->finalize = sl_document_finalize;
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        g_signal_new(signals[i].name, SL_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                     G_TYPE_NONE, signals[i].texts, G_TYPE_STRING, G_TYPE_STRING);
    g_signal_new("steps-found", SL_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                 G_TYPE_NONE, 1, G_TYPE_POINTER);
    g_signal_new("datasets-found", SL_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                 G_TYPE_NONE, 1, G_TYPE_POINTER);
}

static void sl_document_init(SlDocument *self)
{
    self->recipe = sl_recipe_new();
    self->view = (SlView){.content.step = SL_STEP_INPUT,
                          .content.z = SL_MIDDLE_SLICE,
                          .content.overlays = true,
                          .content.reference = SL_STEP_BEFORE};
    self->panel_data = g_new0(SlPanelData, 1);
}

SlDocument *sl_document_new(const SlEngineOptions *options)
{
    SlDocument *self = g_object_new(SL_TYPE_DOCUMENT, NULL);
    self->engine_options = *options;
    sl_document_watch_input(self);
    sl_document_start_worker(self);
    return self;
}
