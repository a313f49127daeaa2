#include "ui/gtk/canvas/captions.h"

#include "ui/gtk/canvas/tool-bar.h"
#include "ui/gtk/document/painting.h"

struct _SlCaptions {
    GtkBox parent_instance;
    GtkLabel *left, *right, *badge_text;
    GtkWidget *badge, *resume_button;

    SlDocument *document;
};

G_DEFINE_FINAL_TYPE(SlCaptions, sl_captions, GTK_TYPE_BOX)

static void on_resume(SlCaptions *self)
{
    sl_scheduler_refresh(self->document->scheduler);
}

static const char *drawing_hint(SlOutlineShape shape)
{
    return shape == SL_OUTLINE_POLYGON ? _("Click each corner, then the first again. Esc cancels.")
                                       : _("Drag from corner to corner. Esc cancels.");
}

/* Until the tool has been used. */
static const char *tool_hint(SlDocument *document)
{
    SlHand hand = sl_toolbox_get(document->toolbox).hand;
    int index = sl_toolbox_find_step(document->toolbox, hand);
    if (index >= 0 && !sl_document_shows_pixels_of(document, index))
        return _("This tool works on the XY slices of what its step reads.");
    if (sl_document_awaits_paint(document, sl_model_get_view(document->model).content.step))
        return sl_hand_hint(SL_HAND_BRUSH);
    const SlStep *step = sl_model_get_step(document->model, index);
    bool is_used = hand == SL_HAND_SEED ? step && *sl_step_text(step, step->op->hooks.seeds_key)
                                        : step || sl_toolbox_get(document->toolbox).mark >= 0;
    return is_used ? NULL : sl_hand_hint(hand);
}

/* A coarse picture needs no word: it sharpens as soon as the pointer rests. */
static char *describe_volume(const SlFrame *frame, SlActivity activity)
{
    int percent = (int)(100 * frame->filled);
    if (frame->filled < 1)
        return g_strdup_printf(activity.is_stopped ? _("Stopped at %d%% of the volume")
                                                   : _("Filling in the volume: %d%%"),
                               percent);
    if (frame->reduction > 1)
        return g_strdup_printf(_("The volume does not fit in memory: a copy at 1/%d resolution"),
                               frame->reduction);
    bool lacks_spacing = frame->info.pixel_size.x > 0 && !(frame->info.pixel_size.z > 0);
    return lacks_spacing
               ? g_strdup(_("The distance between slices is not known: voxels are drawn as cubes"))
               : NULL;
}

static char *describe_state(SlCaptions *self)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->document->scheduler);
    SlActivity activity = sl_scheduler_get_activity(self->document->scheduler);
    bool is_partial = frame && frame->is_partial;
    SlOutlineShape shape;
    if (sl_model_is_drawing(self->document->model, &shape) &&
        sl_scheduler_shows_input_pixels(self->document->scheduler))
        return g_strdup(drawing_hint(shape));
    if (frame && frame->surface && frame->view.volume.mode != SL_MODE_SLICE &&
        (frame->filled < 1 || !(activity.is_stale || activity.is_stopped)))
        return describe_volume(frame, activity);
    if (frame && frame->downsampling > 1 && (activity.is_stopped || !activity.is_stale))
        return g_strdup_printf(activity.is_stopped ? _("Stopped: preview at 1/%d resolution")
                                                   : _("Preview at 1/%d resolution"),
                               frame->downsampling);
    if (activity.is_stopped)
        return g_strdup(is_partial ? _("Stopped: partial result")
                                   : _("Stopped: picture is out of date"));
    if (activity.is_stale)
        return g_strdup(frame ? _("Out of date: updating…") : _("Computing…"));
    if (is_partial)
        return g_strdup(_("Partial result: still iterating…"));
    bool lacks_difference =
        frame && !activity.is_pending && frame->view.content.compare == SL_COMPARE_OFF &&
        sl_model_get_view(self->document->model).content.compare == SL_COMPARE_DIFFERENCE;
    return lacks_difference ? g_strdup(_("No difference is shown: the sizes or channels differ"))
                            : g_strdup(frame ? tool_hint(self->document) : NULL);
}

static void update_badge(SlCaptions *self)
{
    g_autofree char *text = describe_state(self);
    sl_label_show(self->badge_text, text);
    gtk_widget_set_visible(self->badge, text != NULL);
    gtk_widget_set_visible(self->resume_button,
                           sl_scheduler_get_activity(self->document->scheduler).is_stopped);
}

static const char *mapping_title(const SlMapping *mapping, bool is_transform)
{
    return _(is_transform ? mapping->methods->transform_title : mapping->methods->picture_title);
}

static void update_sides(SlCaptions *self)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->document->scheduler);
    const SlPanelData *panel_data = sl_scheduler_get_panel_data(self->document->scheduler);
    const SlMapping *mapping = sl_scheduler_get_mapping(self->document->scheduler);
    SlCompare compare = sl_model_get_view(self->document->model).content.compare;
    bool has_reference = panel_data->reference.surface != NULL;
    g_autofree char *left = NULL, *right = NULL;
    if (has_reference && sl_scheduler_is_peeking(self->document->scheduler)) {
        right = sl_step_caption(self->document, panel_data->reference.step);
    } else if (has_reference &&
               (compare == SL_COMPARE_WIPE || compare == SL_COMPARE_SIDE_BY_SIDE)) {
        left = sl_step_caption(self->document, panel_data->reference.step);
        right = sl_step_caption(self->document, frame->view.content.step);
    } else if (frame && frame->view.content.compare == SL_COMPARE_DIFFERENCE &&
               !frame->is_partial) {
        g_autofree char *first = sl_step_caption(self->document, frame->shown_step);
        g_autofree char *second = sl_step_caption(self->document, frame->subtracted_step);
        right = g_strdup_printf("%s  −  %s", first, second);
    } else if (mapping) {
        left = g_strdup(mapping_title(mapping, !panel_data->shows_transform));
        right = g_strdup(mapping_title(mapping, panel_data->shows_transform));
    }
    sl_label_show(self->left, left);
    sl_label_show(self->right, right);
}

void sl_captions_set_document(SlCaptions *self, SlDocument *document)
{
    self->document = sl_widget_follow(self, document, G_CALLBACK(update_badge), "activity-changed",
                                      "tool-changed", NULL);
    sl_widget_follow(self, document, G_CALLBACK(update_sides), "frame-changed", "view-changed",
                     "peek-changed", NULL);
}

static void sl_captions_class_init(SlCaptionsClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    gtk_widget_class_set_template_from_resource(widget_class, SL_RESOURCE_PATH "/ui/captions.ui");
    gtk_widget_class_bind_template_child(widget_class, SlCaptions, left);
    gtk_widget_class_bind_template_child(widget_class, SlCaptions, right);
    gtk_widget_class_bind_template_child(widget_class, SlCaptions, badge_text);
    gtk_widget_class_bind_template_child(widget_class, SlCaptions, badge);
    gtk_widget_class_bind_template_child(widget_class, SlCaptions, resume_button);
    gtk_widget_class_bind_template_callback(widget_class, on_resume);
}

/* Only the button takes the pointer from the canvas underneath. */
static void sl_captions_init(SlCaptions *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    g_object_bind_property(self->resume_button, "visible", self, "can-target",
                           G_BINDING_SYNC_CREATE);
}
