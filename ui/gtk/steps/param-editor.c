#include "ui/gtk/steps/param-editor.h"

#include "core/engine/rows.h"
#include "ui/gtk/dialogs/dialogs.h"
#include "ui/gtk/steps/param-menu.h"
#include "ui/gtk/steps/row-editor.h"
#include "ui/gtk/widgets/field.h"
#include "ui/gtk/widgets/slider.h"

#include <math.h>

const SlParam sl_name_param = {
    .key = "as",
    .type = SL_PARAM_TEXT,
    .label = N_("Name result"),
    .help = N_("A name by which later steps can read this step’s result"),
    .is_advanced = true,
};

const SlParam sl_from_param = {
    .key = "from",
    .type = SL_PARAM_TEXT,
    .label = N_("Read from"),
    .placeholder = N_("The Step Before"),
    .help = N_("The name of an earlier result, or “input”. Leave empty for the step before."),
    .is_advanced = true,
};

/* Pixels about a position: where its slider is finest, and what a sweep covers. */
#define POSITION_DETAIL 2
#define POSITION_SWEEP 20

struct _SlParamEditor {
    GtkBox parent_instance;
    GtkWidget *line, *text_box, *file_button;
    GtkLabel *label, *error;
    GtkSwitch *toggle;
    GtkDropDown *choice;
    SlField *field;
    GtkMenuButton *presets;
    SlSlider *sliders[2]; /* one for a number, two for a point */
    SlRowEditor *rows;    /* or NULL */

    SlDocument *document;
    int step;
    const SlOp *op;
    const SlParam *param;
    SlHint hint; /* the last one seen: steps past the one in view have no findings */
    bool is_updating;
};

G_DEFINE_FINAL_TYPE(SlParamEditor, sl_param_editor, GTK_TYPE_BOX)

/* NULL once the step has gone, which may happen while a file dialog is open. */
static const SlStep *find_step(SlParamEditor *self)
{
    const SlStep *step = sl_model_get_step(self->document->model, self->step);
    return step && step->op == self->op ? step : NULL;
}

static void set_value(SlParamEditor *self, const char *text)
{
    if (self->is_updating || !find_step(self))
        return;
    g_autoptr(GError) error = NULL;
    sl_document_set_param(self->document, self->step, self->param->key, text, &error);
    sl_label_show(self->error, error ? error->message : NULL);
}

/* The number, or a coordinate of the point, as the recipe has it: NaN for `auto`. */
static double typed_number(SlParamEditor *self, int axis)
{
    const void *params = find_step(self)->params;
    if (self->param->type != SL_PARAM_POINT)
        return sl_param_number(self->param, params);
    SlPoint point = sl_param_point(self->param, params);
    return axis == 0 || isnan(point.x) ? point.x : point.y;
}

static double used_number(SlParamEditor *self, int axis)
{
    double typed = typed_number(self, axis);
    return isnan(typed) ? self->hint.value[axis] : typed;
}

static void on_slider_edited(SlParamEditor *self, const char *text, SlSlider *slider)
{
    if (self->param->type != SL_PARAM_POINT || g_str_equal(text, "auto") || !find_step(self)) {
        set_value(self, text);
        return;
    }
    bool is_x = slider == self->sliders[0];
    double kept = used_number(self, is_x ? 1 : 0);
    SlNumberText other = sl_number_format(isnan(kept) ? 0 : kept);
    g_autofree char *point =
        g_strdup_printf("%s,%s", is_x ? text : other.text, is_x ? other.text : text);
    set_value(self, point);
}

static void on_toggled(SlParamEditor *self)
{
    bool is_on = gtk_switch_get_active(self->toggle);
    if (self->param->method)
        set_value(self, is_on ? self->param->method : self->param->initial);
    else
        set_value(self, is_on ? "true" : "false");
}

static void on_chosen(SlParamEditor *self)
{
    guint selected = gtk_drop_down_get_selected(self->choice);
    if (selected != GTK_INVALID_LIST_POSITION)
        set_value(self, self->param->choices[selected]);
}

static void on_preset(GtkWidget *widget, G_GNUC_UNUSED const char *action, GVariant *preset)
{
    set_value(SL_PARAM_EDITOR(widget), g_variant_get_string(preset, NULL));
}

static void on_draw(GtkWidget *widget, G_GNUC_UNUSED const char *action, GVariant *shape)
{
    SlParamEditor *self = SL_PARAM_EDITOR(widget);
    sl_model_start_drawing(self->document->model, self->step,
                           (SlOutlineShape)g_variant_get_int32(shape));
}

static void on_use_step(GtkWidget *widget, G_GNUC_UNUSED const char *action, GVariant *earlier)
{
    SlParamEditor *self = SL_PARAM_EDITOR(widget);
    g_autoptr(GError) error = NULL;
    sl_document_refer_to_step(self->document, self->step, self->param->key,
                              g_variant_get_int32(earlier), &error);
    sl_label_show(self->error, error ? error->message : NULL);
}

static void on_file_chosen(GtkWidget *widget, const char *path)
{
    set_value(SL_PARAM_EDITOR(widget), path);
}

static void on_choose_file(SlParamEditor *self)
{
    sl_choose_file(GTK_WIDGET(self), SL_CHOOSE_FILE, _(self->param->label), NULL, on_file_chosen);
}

static SlTrack track_of(SlParamEditor *self)
{
    const SlParam *param = self->param;
    SlTrack track = {param->slider_min, param->slider_max, param->is_logarithmic,
                     .is_integer = param->type == SL_PARAM_INTEGER};
    if (self->hint.slider_min < self->hint.slider_max) {
        track.min = self->hint.slider_min;
        track.max = self->hint.slider_max;
    }
    if (track.min >= track.max)
        return (SlTrack){param->min, param->max, track.is_logarithmic,
                         .is_integer = track.is_integer};
    if (param->min < param->max) {
        track.min = fmax(track.min, param->min);
        track.max = fmin(track.max, param->max);
    }
    if (track.is_integer) {
        track.min = ceil(track.min);
        track.max = floor(track.max);
    } else if (param->is_position && isfinite(self->hint.value[0])) {
        track.focus = self->hint.value[0];
        track.detail = POSITION_DETAIL;
    }
    return track;
}

static void on_sweep(SlParamEditor *self, SlSlider *slider)
{
    /* One coordinate cannot vary while the point as a whole is automatic. */
    if (self->param->type == SL_PARAM_POINT && isnan(typed_number(self, 0))) {
        double x = used_number(self, 0);
        on_slider_edited(self, sl_number_format(isnan(x) ? 0 : x).text, self->sliders[0]);
    }
    SlTrack track = track_of(self);
    if (track.detail > 0) {
        track.min = fmax(track.min, round(track.focus) - POSITION_SWEEP);
        track.max = fmin(track.max, round(track.focus) + POSITION_SWEEP);
    }
    gtk_widget_activate_action(GTK_WIDGET(self), "win.sweep", "(isiddb)", self->step,
                               self->param->key, slider == self->sliders[1], track.min, track.max,
                               (gboolean)track.is_logarithmic);
}

static void on_reset(GtkWidget *widget, G_GNUC_UNUSED const char *action,
                     G_GNUC_UNUSED GVariant *none)
{
    set_value(SL_PARAM_EDITOR(widget), SL_PARAM_EDITOR(widget)->param->initial);
}

static bool is_default(SlParamEditor *self)
{
    double initial = NAN, typed = typed_number(self, 0);
    return sl_number_parse(self->param->initial, &initial) ? typed == initial : isnan(typed);
}

static void update_sliders(SlParamEditor *self)
{
    const SlFindings *findings = sl_scheduler_get_findings(self->document->scheduler, self->step);
    const SlHint *hint = findings ? sl_findings_hint(findings, self->param->key) : NULL;
    if (hint)
        self->hint = *hint;
    else if (findings || !sl_scheduler_get_activity(self->document->scheduler).is_pending)
        self->hint.value[0] = self->hint.value[1] = NAN; /* it was found in other data */
    for (int axis = 0; axis < 2 && self->sliders[axis]; axis++)
        sl_slider_show(self->sliders[axis], track_of(self), used_number(self, axis),
                       isnan(typed_number(self, axis)));
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "param.reset", !is_default(self));
}

static const char *text_of(const SlParam *param, const SlStep *step)
{
    if (param == &sl_name_param)
        return step->name;
    return param == &sl_from_param ? step->from : sl_param_text(param, step->params);
}

/* Typed rows are in the grid, so the field is left for a file's name. */
static void update_rows(SlParamEditor *self, const char *text)
{
    bool is_typed = *text && sl_role_rows(text) == SL_TEXT_LITERAL;
    sl_field_show(self->field, is_typed ? "" : text);
    gtk_entry_set_placeholder_text(GTK_ENTRY(self->field),
                                   is_typed ? _("From a file") : _(self->param->placeholder));
    sl_row_editor_update(self->rows);
}

void sl_param_editor_update(SlParamEditor *self)
{
    const SlParam *param = self->param;
    const SlStep *step = find_step(self);
    if (!step)
        return;
    self->is_updating = true;
    gtk_widget_set_visible(GTK_WIDGET(self), sl_param_applies(param, step->params));
    if (param->type == SL_PARAM_BOOLEAN) {
        gtk_switch_set_active(self->toggle, sl_param_number(param, step->params) != 0);
    } else if (param->type == SL_PARAM_CHOICE) {
        gtk_drop_down_set_selected(self->choice, (guint)sl_param_number(param, step->params));
    } else if (self->rows) {
        update_rows(self, text_of(param, step));
    } else if (param->type == SL_PARAM_TEXT) {
        const char *text = text_of(param, step);
        sl_field_show(self->field, text ? text : "");
    } else {
        if (param->method)
            gtk_switch_set_active(self->toggle,
                                  sl_point_is_found(sl_param_point(param, step->params)));
        update_sliders(self);
    }
    self->is_updating = false;
}

static void add_slider(SlParamEditor *self, int axis, const char *label)
{
    const SlParam *param = self->param;
    SlSlider *slider = self->sliders[axis] = g_object_new(SL_TYPE_SLIDER, NULL);
    const char *length_unit = param->is_length ? _("px") : NULL;
    sl_slider_set_label(slider, label, param->unit ? _(param->unit) : length_unit);
    sl_slider_stack(slider);
    sl_slider_offer_actions(slider);
    g_signal_connect_swapped(slider, "sweep", G_CALLBACK(on_sweep), self);
    if (param->allows_auto && axis == 0)
        sl_slider_offer_auto(slider);
    sl_slider_set_placeholder(slider, param->placeholder ? _(param->placeholder) : "auto");
    g_signal_connect_swapped(slider, "edited", G_CALLBACK(on_slider_edited), self);
    gtk_box_prepend(GTK_BOX(self), GTK_WIDGET(slider));
}

static void add_point_sliders(SlParamEditor *self)
{
    for (int axis = 1; axis >= 0; axis--) {
        g_autofree char *label = g_strdup_printf("%s %c", _(self->param->label), "xy"[axis]);
        add_slider(self, axis, label);
    }
}

static void show_control(SlParamEditor *self, void *control)
{
    const char *label = self->param->method ? _("Find from the rings") : _(self->param->label);
    gtk_label_set_text(self->label, label);
    sl_widget_set_accessible_name(control, label);
    gtk_widget_set_visible(control, TRUE);
    gtk_widget_set_visible(self->line, TRUE);
}

static void set_up_choice(SlParamEditor *self)
{
    g_autoptr(GtkStringList) choices = gtk_string_list_new(self->param->choices);
    gtk_drop_down_set_model(self->choice, G_LIST_MODEL(choices));
    show_control(self, self->choice);
}

/* Anew each time, as the earlier steps change. */
static void fill_menu(GtkMenuButton *button, void *data)
{
    SlParamEditor *self = data;
    g_autoptr(GMenuModel) menu = sl_param_menu_new(self->document, self->step, self->param);
    gtk_menu_button_set_menu_model(button, menu);
}

static void set_up_text(SlParamEditor *self)
{
    show_control(self, self->field);
    gtk_widget_set_visible(self->text_box, TRUE);
    if (self->param->names_columns && self->param->check) { /* a formula needs the room */
        gtk_widget_set_hexpand(GTK_WIDGET(self->label), FALSE);
        gtk_widget_set_hexpand(self->text_box, TRUE);
    }
    const char *placeholder = self->param->placeholder;
    gtk_entry_set_placeholder_text(GTK_ENTRY(self->field),
                                   placeholder ? _(placeholder) : _("None"));
    gtk_widget_set_visible(self->file_button, self->param->role != NULL);
    gtk_widget_set_visible(GTK_WIDGET(self->presets), sl_param_has_menu(self->param));
    gtk_menu_button_set_create_popup_func(self->presets, fill_menu, self, NULL);
    if (self->op->hooks.rows && g_str_equal(self->op->hooks.rows->key, self->param->key)) {
        self->rows = SL_ROW_EDITOR(sl_row_editor_new(self->document, self->step));
        gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->rows));
    }
}

GtkWidget *sl_param_editor_new(SlDocument *document, int step, const SlParam *param)
{
    SlParamEditor *self = g_object_new(SL_TYPE_PARAM_EDITOR, "name", param->key, NULL);
    self->document = sl_widget_follow(self, document, NULL, NULL);
    self->step = step;
    self->op = sl_model_get_step(document->model, step)->op;
    self->param = param;
    self->hint = (SlHint){.value = {NAN, NAN}};
    if (param->help)
        gtk_widget_set_tooltip_text(GTK_WIDGET(self), _(param->help));

    self->is_updating = true;
    switch (param->type) {
    case SL_PARAM_REAL:
    case SL_PARAM_INTEGER:
        add_slider(self, 0, _(param->label));
        break;
    case SL_PARAM_POINT:
        add_point_sliders(self);
        if (param->method)
            show_control(self, self->toggle);
        break;
    case SL_PARAM_BOOLEAN:
        show_control(self, self->toggle);
        break;
    case SL_PARAM_CHOICE:
        set_up_choice(self);
        break;
    case SL_PARAM_TEXT:
        set_up_text(self);
        break;
    }
    sl_param_editor_update(self);
    return GTK_WIDGET(self);
}

static void sl_param_editor_class_init(SlParamEditorClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(SL_TYPE_FIELD);
    gtk_widget_class_install_action(widget_class, "param.preset", "s", on_preset);
    gtk_widget_class_install_action(widget_class, "param.reset", NULL, on_reset);
    gtk_widget_class_install_action(widget_class, "param.draw", "i", on_draw);
    gtk_widget_class_install_action(widget_class, "param.use-step", "i", on_use_step);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                SL_RESOURCE_PATH "/ui/param-editor.ui");
    gtk_widget_class_bind_template_child(widget_class, SlParamEditor, line);
    gtk_widget_class_bind_template_child(widget_class, SlParamEditor, label);
    gtk_widget_class_bind_template_child(widget_class, SlParamEditor, toggle);
    gtk_widget_class_bind_template_child(widget_class, SlParamEditor, choice);
    gtk_widget_class_bind_template_child(widget_class, SlParamEditor, text_box);
    gtk_widget_class_bind_template_child(widget_class, SlParamEditor, field);
    gtk_widget_class_bind_template_child(widget_class, SlParamEditor, presets);
    gtk_widget_class_bind_template_child(widget_class, SlParamEditor, file_button);
    gtk_widget_class_bind_template_child(widget_class, SlParamEditor, error);
    gtk_widget_class_bind_template_callback(widget_class, on_toggled);
    gtk_widget_class_bind_template_callback(widget_class, on_chosen);
    gtk_widget_class_bind_template_callback(widget_class, on_choose_file);
    gtk_widget_class_bind_template_callback(widget_class, set_value);
}

static void sl_param_editor_init(SlParamEditor *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
