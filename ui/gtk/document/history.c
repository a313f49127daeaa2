#include "ui/gtk/document/history.h"

#include "ui/gtk/document/document-private.h"

#define MAX_ENTRIES 500
/* An input holds its file open, and may hold all its pixels. */
#define MAX_EARLIER_INPUTS 3

SlState *sl_state_new(SlDocument *self)
{
    SlState *state = g_new(SlState, 1);
    *state = (SlState){sl_source_ref(self->input), sl_location_ref(self->location),
                       sl_recipe_ref(self->recipe), self->view, self->viewport};
    if (state->view.content.show == SL_SHOW_INPUT)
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

static void clear_entries(GQueue *entries)
{
    g_queue_clear_full(entries, (GDestroyNotify)sl_state_free);
}

void sl_history_clear(SlHistory *history)
{
    clear_entries(&history->past);
    clear_entries(&history->future);
    g_clear_pointer(&history->present, sl_state_free);
}

static bool is_edited(SlDocument *self, const SlState *before)
{
    if (self->input != before->input || !sl_recipe_equal(self->recipe, before->recipe))
        return true;
    SlView view = self->view;
    bool shows_the_same = view.content.step == before->view.content.step &&
                          view.content.channel == before->view.content.channel &&
                          (view.content.show == before->view.content.show ||
                           view.content.overlays != before->view.content.overlays);
    return shows_the_same && !sl_view_looks_alike(&view, &before->view);
}

static void forget_distant_past(SlDocument *self)
{
    GQueue *past = &self->history.past;
    const SlSource *input = self->input;
    guint kept = 0;
    int inputs = 0;
    for (GList *link = past->head; link && kept < MAX_ENTRIES; link = link->next, kept++) {
        const SlState *state = link->data;
        inputs += state->input != input;
        input = state->input;
        if (inputs > MAX_EARLIER_INPUTS)
            break;
    }
    while (past->length > kept)
        sl_state_free(g_queue_pop_tail(past));
}

void sl_document_record(SlDocument *self)
{
    SlHistory *history = &self->history;
    if (!self->input || history->is_restoring)
        return;
    g_autoptr(SlState) before = history->present;
    history->present = sl_state_new(self);
    if (before && is_edited(self, before)) {
        bool is_opening = before->input != self->input;
        if (!history->merges || is_opening)
            g_queue_push_head(&history->past, g_steal_pointer(&before));
        history->merges = history->is_in_gesture && !is_opening;
        clear_entries(&history->future);
        forget_distant_past(self);
    }
    g_signal_emit_by_name(self, "history-changed");
}

void sl_document_begin_gesture(SlDocument *self)
{
    self->history.is_in_gesture = true;
    self->history.merges = false;
}

void sl_document_end_gesture(SlDocument *self)
{
    self->history.is_in_gesture = self->history.merges = false;
}

bool sl_document_can_undo(SlDocument *self)
{
    return self->history.past.length > 0;
}

bool sl_document_can_redo(SlDocument *self)
{
    return self->history.future.length > 0;
}

/* Takes the state. */
static void go_to(SlDocument *self, SlState *state)
{
    SlHistory *history = &self->history;
    g_clear_pointer(&history->present, sl_state_free);
    history->present = state;
    history->merges = false;
    history->is_restoring = true;
    sl_document_show_state(self, state);
    history->is_restoring = false;
    g_signal_emit_by_name(self, "history-changed");
}

static void travel(SlDocument *self, GQueue *from, GQueue *to)
{
    if (g_queue_is_empty(from))
        return;
    g_clear_pointer(&self->earlier, sl_state_free);
    g_queue_push_head(to, sl_state_new(self));
    go_to(self, g_queue_pop_head(from));
}

void sl_document_undo(SlDocument *self)
{
    travel(self, &self->history.past, &self->history.future);
}

void sl_document_redo(SlDocument *self)
{
    travel(self, &self->history.future, &self->history.past);
}

void sl_document_return_to_earlier(SlDocument *self)
{
    SlState *earlier = g_steal_pointer(&self->earlier);
    for (bool is_reached = false; !is_reached && self->history.past.length > 0;) {
        g_autoptr(SlState) dropped = g_queue_pop_head(&self->history.past);
        is_reached = dropped->input == earlier->input;
    }
    go_to(self, earlier);
}
