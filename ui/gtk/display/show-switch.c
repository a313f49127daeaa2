#include "ui/gtk/display/show-switch.h"

struct _SlShowSwitch {
    GtkBox parent_instance;
    GtkToggleButton *projection, *sinogram, *picture, *result;

    SlDocument *document;
    bool is_updating;
};

G_DEFINE_FINAL_TYPE(SlShowSwitch, sl_show_switch, GTK_TYPE_BOX)

static GtkToggleButton *button_for(SlShowSwitch *self, SlShow show)
{
    if (show == SL_SHOW_PROJECTION)
        return self->projection;
    if (show == SL_SHOW_SINOGRAM)
        return self->sinogram;
    return show == SL_SHOW_PICTURE ? self->picture : self->result;
}

static void on_toggled(SlShowSwitch *self, GtkToggleButton *button)
{
    if (self->is_updating || !gtk_toggle_button_get_active(button))
        return;
    /* A step of the scan has no slices of its own. */
    if (button == self->result && sl_scheduler_get_frame(self->document->scheduler)->is_scan) {
        sl_document_select(self->document, sl_document_find_slices(self->document));
        return;
    }
    for (SlShow show = SL_SHOW_RESULT; show <= SL_SHOW_SINOGRAM; show++)
        if (button == button_for(self, show))
            sl_model_show(self->document->model, show);
}

static bool offers_picture(SlShowSwitch *self, const SlFrame *frame)
{
    const SlStep *step = sl_model_get_step(self->document->model,
                                           sl_model_get_view(self->document->model).content.step);
    g_autofree SlOutline *outline = sl_document_get_outline(self->document);
    const SlFindings *findings =
        sl_scheduler_get_findings(self->document->scheduler, frame->asked_step);
    bool has_objects = findings && findings->results.table && frame->is_on_input &&
                       sl_kind_holds_labels(frame->info.kind);
    return (step && !step->is_bypassed && step->op->draws_on_input) || outline || has_objects ||
           frame->view.content.show == SL_SHOW_PICTURE ||
           sl_model_get_point_param(self->document->model);
}

static void update(SlShowSwitch *self)
{
    const SlFrame *frame = sl_scheduler_get_frame(self->document->scheduler);
    if (!frame)
        return;
    bool has_picture = offers_picture(self, frame);
    bool has_result = !frame->is_scan || sl_document_find_slices(self->document) != SL_STEP_INPUT;
    gtk_widget_set_visible(GTK_WIDGET(self), (frame->has_scan || has_picture) &&
                                                 !sl_model_is_drawing(self->document->model, NULL));
    gtk_widget_set_visible(GTK_WIDGET(self->projection), frame->has_projections);
    gtk_widget_set_visible(GTK_WIDGET(self->sinogram), frame->has_scan);
    gtk_widget_set_visible(GTK_WIDGET(self->picture), has_picture);
    gtk_widget_set_visible(GTK_WIDGET(self->result), has_result);
    const char *label = frame->has_scan && !has_picture ? _("Slice") : _("Result");
    if (!g_str_equal(label, gtk_button_get_label(GTK_BUTTON(self->result))))
        gtk_button_set_label(GTK_BUTTON(self->result), label);

    /* A button goes down when it is pressed, but only the frame knows what was possible. */
    SlShow show = sl_model_get_view(self->document->model).content.show;
    if (show == SL_SHOW_AUTO || !sl_scheduler_get_activity(self->document->scheduler).is_pending)
        show = frame->view.content.show;
    if (show == SL_SHOW_RESULT && frame->is_scan)
        show = frame->has_projections ? SL_SHOW_PROJECTION : SL_SHOW_SINOGRAM;
    self->is_updating = true;
    gtk_toggle_button_set_active(button_for(self, show), TRUE);
    self->is_updating = false;
}

void sl_show_switch_set_document(SlShowSwitch *self, SlDocument *document)
{
    self->document =
        sl_widget_follow(self, document, G_CALLBACK(update), "frame-changed", "view-changed", NULL);
}

void sl_show_switch_choose_next(SlShowSwitch *self)
{
    GtkToggleButton *buttons[] = {self->projection, self->sinogram, self->picture, self->result};
    size_t count = G_N_ELEMENTS(buttons);
    size_t active = 0;
    while (active + 1 < count && !gtk_toggle_button_get_active(buttons[active]))
        active++;
    for (size_t ahead = 1; ahead < count; ahead++) {
        GtkToggleButton *next = buttons[(active + ahead) % count];
        if (gtk_widget_is_visible(GTK_WIDGET(next))) {
            gtk_toggle_button_set_active(next, TRUE);
            return;
        }
    }
}

static void sl_show_switch_class_init(SlShowSwitchClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                SL_RESOURCE_PATH "/ui/show-switch.ui");
    gtk_widget_class_bind_template_child(widget_class, SlShowSwitch, projection);
    gtk_widget_class_bind_template_child(widget_class, SlShowSwitch, sinogram);
    gtk_widget_class_bind_template_child(widget_class, SlShowSwitch, picture);
    gtk_widget_class_bind_template_child(widget_class, SlShowSwitch, result);
    gtk_widget_class_bind_template_callback(widget_class, on_toggled);
}

static void sl_show_switch_init(SlShowSwitch *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
