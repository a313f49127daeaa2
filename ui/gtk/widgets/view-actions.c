#include "ui/gtk/widgets/view-actions.h"

#include "core/view/view-text.h"
#include "ui/gtk/document/volume-edits.h"

static const struct {
    const char *key;
    bool is_flag;
} settings[] = {
    {"numbers", true},    {"uncertainty", true}, {"explain", true},  {"profile", true},
    {"log", true},        {"composite", true},   {"overlays", true}, {"compare", false},
    {"reference", false}, {"labels", false},     {"plane", false},   {"mode", false},
    {"box", true},
};

/* What else has to change for a new setting to show, and to make sense. */
static void follow_up(SlView *view, const SlView *before, const SlFrame *frame)
{
    if (view->content.reference != before->content.reference &&
        view->content.compare == SL_COMPARE_OFF)
        view->content.compare = SL_COMPARE_WIPE;
    if ((view->content.compare == SL_COMPARE_DIFFERENCE) !=
        (before->content.compare == SL_COMPARE_DIFFERENCE))
        sl_style_forget_ranges(&view->style);
    if (view->panes.explains && !before->panes.explains &&
        view->content.compare == SL_COMPARE_SIDE_BY_SIDE)
        view->content.compare = SL_COMPARE_OFF;
    /* Hiding the lines must not swap the photograph under them for the accumulator. */
    if (view->content.overlays != before->content.overlays && view->content.show == SL_SHOW_AUTO &&
        frame)
        view->content.show = frame->view.content.show;
    sl_view_follow_mode(view, before, frame);
}

static void on_change(GSimpleAction *action, GVariant *state, SlDocument *document)
{
    SlView before = sl_model_get_view(document->model), view = before;
    SlViewport unused = {0};
    const char *text = g_variant_is_of_type(state, G_VARIANT_TYPE_STRING)
                           ? g_variant_get_string(state, NULL)
                       : g_variant_get_boolean(state) ? "true"
                                                      : "false";
    if (!sl_view_set(&view, &unused, g_action_get_name(G_ACTION(action)), text, NULL) ||
        view.content.reference >= sl_model_count_steps(document->model))
        return;
    follow_up(&view, &before, sl_scheduler_get_frame(document->scheduler));
    sl_model_set_view(document->model, view);
}

static GVariant *state_of(size_t setting, SlModel *model)
{
    SlView view = sl_model_get_view(model);
    g_autofree char *text = sl_view_get(&view, settings[setting].key);
    return settings[setting].is_flag ? g_variant_new_boolean(g_str_equal(text, "true"))
                                     : g_variant_new_string(text);
}

static void update_states(GActionMap *actions, SlModel *model)
{
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        g_simple_action_set_state(
            G_SIMPLE_ACTION(g_action_map_lookup_action(actions, settings[i].key)),
            state_of(i, model));
}

void sl_view_actions_install(GtkWidget *widget, SlDocument *document)
{
    g_autoptr(GSimpleActionGroup) actions = g_simple_action_group_new();
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autoptr(GSimpleAction) action = g_simple_action_new_stateful(
            settings[i].key, settings[i].is_flag ? NULL : G_VARIANT_TYPE_STRING,
            state_of(i, document->model));
        g_signal_connect_object(action, "change-state", G_CALLBACK(on_change), document, 0);
        g_action_map_add_action(G_ACTION_MAP(actions), G_ACTION(action));
    }
    g_signal_connect_object(document->model, "view-changed", G_CALLBACK(update_states), actions,
                            G_CONNECT_SWAPPED);
    gtk_widget_insert_action_group(widget, "view", G_ACTION_GROUP(actions));
}
