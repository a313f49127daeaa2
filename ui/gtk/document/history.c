#include "ui/gtk/document/history.h"

#include "ui/gtk/document/signals.h"

#define MAX_ENTRIES 500
/* An input holds its file open, and may hold all its pixels. */
#define MAX_EARLIER_INPUTS 3

struct _SlHistory {
    GObject parent_instance;
    SlModel *model;
    GQueue past, future; /* SlState, the nearest first */
    SlState *present;    /* as last recorded */
    SlState *fallback;   /* or NULL */
    bool is_in_gesture;
    bool merges; /* the gesture has made its entry */
    bool is_restoring;
};

G_DEFINE_FINAL_TYPE(SlHistory, sl_history, G_TYPE_OBJECT)

static void clear_entries(GQueue *entries)
{
    g_queue_clear_full(entries, (GDestroyNotify)sl_state_free);
}

static bool is_edited(SlModel *model, const SlState *before)
{
    if (sl_model_get_input(model) != before->input ||
        !sl_recipe_equal(sl_model_get_recipe(model), before->recipe))
        return true;
    SlView view = sl_model_get_view(model);
    SlContent now = view.content, then = before->view.content;
    bool shows_the_same = now.step == then.step && now.channel == then.channel &&
                          (now.show == then.show || now.overlays != then.overlays);
    return shows_the_same && !sl_view_looks_alike(&view, &before->view);
}

static void drop_oldest_entries(SlHistory *self)
{
    const SlSource *input = self->present->input;
    guint kept = 0;
    int inputs = 0;
    for (GList *link = self->past.head; link && kept < MAX_ENTRIES; link = link->next, kept++) {
        const SlState *state = link->data;
        inputs += state->input != input;
        input = state->input;
        if (inputs > MAX_EARLIER_INPUTS)
            break;
    }
    while (self->past.length > kept)
        sl_state_free(g_queue_pop_tail(&self->past));
}

static void on_edited(SlHistory *self)
{
    if (!sl_model_get_input(self->model) || self->is_restoring)
        return;
    g_autoptr(SlState) before = self->present;
    self->present = sl_model_copy_state(self->model);
    if (before && is_edited(self->model, before)) {
        bool is_opening = before->input != self->present->input;
        if (!self->merges || is_opening)
            g_queue_push_head(&self->past, g_steal_pointer(&before));
        self->merges = self->is_in_gesture && !is_opening;
        clear_entries(&self->future);
        drop_oldest_entries(self);
    }
    g_signal_emit_by_name(self, "history-changed");
}

static void on_viewport_changed(SlHistory *self)
{
    if (self->present)
        self->present->viewport = sl_model_get_viewport(self->model);
}

void sl_history_begin_gesture(SlHistory *self)
{
    self->is_in_gesture = true;
    self->merges = false;
}

void sl_history_end_gesture(SlHistory *self)
{
    self->is_in_gesture = self->merges = false;
}

bool sl_history_can_undo(SlHistory *self)
{
    return self->past.length > 0;
}

bool sl_history_can_redo(SlHistory *self)
{
    return self->future.length > 0;
}

/* Takes the state. */
static void go_to(SlHistory *self, SlState *state)
{
    g_clear_pointer(&self->present, sl_state_free);
    self->present = state;
    self->merges = false;
    self->is_restoring = true;
    sl_model_set_state(self->model, state);
    self->is_restoring = false;
    g_signal_emit_by_name(self, "history-changed");
}

static void travel(SlHistory *self, GQueue *from, GQueue *to)
{
    if (g_queue_is_empty(from))
        return;
    sl_history_drop_fallback(self);
    g_queue_push_head(to, sl_model_copy_state(self->model));
    go_to(self, g_queue_pop_head(from));
}

void sl_history_undo(SlHistory *self)
{
    travel(self, &self->past, &self->future);
}

void sl_history_redo(SlHistory *self)
{
    travel(self, &self->future, &self->past);
}

void sl_history_keep_fallback(SlHistory *self)
{
    if (sl_model_get_input(self->model) && !self->fallback)
        self->fallback = sl_model_copy_state(self->model);
}

void sl_history_drop_fallback(SlHistory *self)
{
    g_clear_pointer(&self->fallback, sl_state_free);
}

bool sl_history_fall_back(SlHistory *self)
{
    SlState *fallback = g_steal_pointer(&self->fallback);
    if (!fallback)
        return false;
    for (bool is_reached = false; !is_reached && self->past.length > 0;) {
        g_autoptr(SlState) dropped = g_queue_pop_head(&self->past);
        is_reached = dropped->input == fallback->input;
    }
    go_to(self, fallback);
    return true;
}

static void sl_history_finalize(GObject *object)
{
    SlHistory *self = SL_HISTORY(object);
    clear_entries(&self->past);
    clear_entries(&self->future);
    g_clear_pointer(&self->present, sl_state_free);
    sl_history_drop_fallback(self);
    g_object_unref(self->model);
    G_OBJECT_CLASS(sl_history_parent_class)->finalize(object);
}

static void sl_history_class_init(SlHistoryClass *class)
{
    G_OBJECT_CLASS(class)->finalize = sl_history_finalize;
    sl_signal_add(class, "history-changed", 0, G_TYPE_NONE);
}

static void sl_history_init(G_GNUC_UNUSED SlHistory *self)
{
}

SlHistory *sl_history_new(SlModel *model)
{
    SlHistory *self = g_object_new(SL_TYPE_HISTORY, NULL);
    self->model = g_object_ref(model);
    sl_signal_listen(self, model, "edited", G_CALLBACK(on_edited));
    sl_signal_listen(self, model, "viewport-changed", G_CALLBACK(on_viewport_changed));
    return self;
}
