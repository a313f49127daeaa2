#include "ui/gtk/widgets/slider.h"

#include "ui/gtk/widgets/field.h"
#include "ui/gtk/widgets/widgets.h"

#include <math.h>

#define KEY_STEP 0.01

struct _SlSlider {
    GtkGrid parent_instance;
    GtkLabel *label, *unit;
    GtkRange *scale;
    GtkToggleButton *auto_toggle;
    GtkWidget *reset_button, *sweep_button;
    SlField *field;
    SlTrack track;      /* under the knob */
    SlTrack next_track; /* takes its place once the knob is let go */
    double value;
    bool is_showing, is_dragged;
};

G_DEFINE_FINAL_TYPE(SlSlider, sl_slider, GTK_TYPE_GRID)

static void emit_number(SlSlider *self, double value)
{
    g_signal_emit_by_name(self, "edited", sl_number_format(value).text);
}

static double value_at_knob(SlSlider *self)
{
    return sl_track_value(self->track, gtk_range_get_value(self->scale));
}

static void on_moved(SlSlider *self)
{
    if (!self->is_showing && value_at_knob(self) != self->value)
        emit_number(self, value_at_knob(self));
}

static void on_auto_toggled(SlSlider *self)
{
    if (self->is_showing)
        return;
    if (gtk_toggle_button_get_active(self->auto_toggle))
        g_signal_emit_by_name(self, "edited", "auto");
    else
        emit_number(self, isnan(self->value) ? value_at_knob(self) : self->value);
}

static void on_committed(SlSlider *self, const char *typed)
{
    g_autofree char *text = g_strdelimit(g_strstrip(g_strdup(typed)), ",", '.');
    g_signal_emit_by_name(self, "edited", text);
}

static void place_knob(SlSlider *self, double value)
{
    /* A track that changed under the pointer would make the value run away. */
    if (!self->is_dragged)
        self->track = self->next_track;
    SlTrack track = self->track;
    if (track.is_integer && track.max > track.min) {
        double one = 1 / (track.max - track.min);
        double step = track.is_logarithmic ? KEY_STEP : one;
        if (gtk_adjustment_get_step_increment(gtk_range_get_adjustment(self->scale)) != step)
            gtk_range_set_increments(self->scale, step, fmax(step, 10 * KEY_STEP));
    }
    if (value_at_knob(self) != value)
        gtk_range_set_value(self->scale, sl_track_position(track, value));
}

/* The style class is all that a GtkRange tells of a drag. */
static void on_style_changed(SlSlider *self)
{
    bool was_dragged = self->is_dragged;
    self->is_dragged = gtk_widget_has_css_class(GTK_WIDGET(self->scale), "dragging");
    if (!was_dragged || self->is_dragged)
        return;
    self->is_showing = true;
    place_knob(self, self->value);
    self->is_showing = false;
}

void sl_slider_show(SlSlider *self, SlTrack track, double value, bool is_auto)
{
    self->is_showing = true;
    self->next_track = track;
    place_knob(self, value);
    SlNumberText number = isnan(value) ? (SlNumberText){""} : sl_number_format_short(value);
    if (value != self->value)
        gtk_accessible_update_property(GTK_ACCESSIBLE(self->scale),
                                       GTK_ACCESSIBLE_PROPERTY_VALUE_TEXT, number.text, -1);
    self->value = value;
    sl_field_show(self->field, number.text);
    gtk_toggle_button_set_active(self->auto_toggle, is_auto);
    sl_widget_set_css_class(self, "automatic", is_auto);
    self->is_showing = false;
}

void sl_slider_set_label(SlSlider *self, const char *label, const char *unit)
{
    sl_label_show(self->unit, unit);
    if (g_str_equal(label, gtk_label_get_text(self->label)))
        return;
    gtk_label_set_text(self->label, label);
    g_autofree char *auto_name = g_strdup_printf(_("Automatic: %s"), label);
    sl_widget_set_accessible_name(self->scale, label);
    sl_widget_set_accessible_name(self->field, label);
    sl_widget_set_accessible_name(self->auto_toggle, auto_name);
    g_autofree char *reset_name = g_strdup_printf(_("Reset %s"), label);
    g_autofree char *sweep_name = g_strdup_printf(_("Sweep %s"), label);
    sl_widget_set_accessible_name(self->reset_button, reset_name);
    sl_widget_set_accessible_name(self->sweep_button, sweep_name);
}

void sl_slider_stack(SlSlider *self)
{
    GtkLayoutManager *layout = gtk_widget_get_layout_manager(GTK_WIDGET(self));
    g_object_set(gtk_layout_manager_get_layout_child(layout, GTK_WIDGET(self->scale)), "column", 0,
                 "row", 1, "column-span", 4, NULL);
    gtk_label_set_ellipsize(self->label, PANGO_ELLIPSIZE_END);
    gtk_widget_set_hexpand(gtk_widget_get_parent(GTK_WIDGET(self->label)), TRUE);
}

void sl_slider_offer_auto(SlSlider *self)
{
    gtk_widget_set_visible(GTK_WIDGET(self->auto_toggle), TRUE);
}

void sl_slider_set_placeholder(SlSlider *self, const char *text)
{
    gtk_entry_set_placeholder_text(GTK_ENTRY(self->field), text);
}

void sl_slider_set_digits(SlSlider *self, int digits)
{
    g_object_set(self->field, "width-chars", digits, "max-width-chars", digits, NULL);
}

void sl_slider_offer_actions(SlSlider *self)
{
    gtk_widget_set_visible(self->reset_button, TRUE);
    gtk_widget_set_visible(self->sweep_button, TRUE);
}

static void on_sweep(SlSlider *self)
{
    g_signal_emit_by_name(self, "sweep");
}

/* The wheel then scrolls the list around the slider. */
static void ignore_wheel(GtkWidget *widget)
{
    g_autoptr(GListModel) controllers = gtk_widget_observe_controllers(widget);
    for (guint i = 0; i < g_list_model_get_n_items(controllers); i++) {
        g_autoptr(GObject) controller = g_list_model_get_item(controllers, i);
        if (GTK_IS_EVENT_CONTROLLER_SCROLL(controller))
            gtk_event_controller_set_propagation_phase(GTK_EVENT_CONTROLLER(controller),
                                                       GTK_PHASE_NONE);
    }
}

static void sl_slider_class_init(SlSliderClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(SL_TYPE_FIELD);
    g_signal_new("edited", SL_TYPE_SLIDER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                 G_TYPE_STRING);
    g_signal_new("sweep", SL_TYPE_SLIDER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
    gtk_widget_class_set_template_from_resource(widget_class, SL_RESOURCE_PATH "/ui/slider.ui");
    gtk_widget_class_bind_template_child(widget_class, SlSlider, label);
    gtk_widget_class_bind_template_child(widget_class, SlSlider, unit);
    gtk_widget_class_bind_template_child(widget_class, SlSlider, scale);
    gtk_widget_class_bind_template_child(widget_class, SlSlider, auto_toggle);
    gtk_widget_class_bind_template_child(widget_class, SlSlider, field);
    gtk_widget_class_bind_template_child(widget_class, SlSlider, reset_button);
    gtk_widget_class_bind_template_child(widget_class, SlSlider, sweep_button);
    gtk_widget_class_bind_template_callback(widget_class, on_sweep);
    gtk_widget_class_bind_template_callback(widget_class, on_moved);
    gtk_widget_class_bind_template_callback(widget_class, on_auto_toggled);
    gtk_widget_class_bind_template_callback(widget_class, on_committed);
}

static void sl_slider_init(SlSlider *self)
{
    self->value = NAN;
    gtk_widget_init_template(GTK_WIDGET(self));
    gtk_range_set_range(self->scale, 0, 1);
    gtk_range_set_increments(self->scale, KEY_STEP, 10 * KEY_STEP);
    ignore_wheel(GTK_WIDGET(self->scale));
    g_signal_connect_object(self->scale, "notify::css-classes", G_CALLBACK(on_style_changed), self,
                            G_CONNECT_SWAPPED);
}
