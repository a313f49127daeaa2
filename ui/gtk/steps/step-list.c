#include "ui/gtk/steps/step-list.h"

#include "core/ops/tomography/scan-likeness.h"
#include "ui/gtk/steps/input-settings.h"
#include "ui/gtk/steps/op-chooser.h"
#include "ui/gtk/steps/step-card.h"

#include <string.h>

struct _SlStepList {
    GtkBox parent_instance;
    GtkWidget *input_card, *cards, *hint, *scan_button;
    GtkLabel *input_summary, *input_notes;
    GtkScrolledWindow *scroller;
    GtkMenuButton *add_button;
    SlInputSettings *settings;

    SlDocument *document;
    int step_in_view;
    int frames_to_reveal;
    bool is_card_new, could_be_scan;
    bool awaits_findings; /* which make the card in view taller, and those above it */
};

G_DEFINE_FINAL_TYPE(SlStepList, sl_step_list, GTK_TYPE_BOX)

static void on_select_input(SlStepList *self)
{
    sl_document_select(self->document, SL_STEP_INPUT);
}

static GtkWidget *card_in_view(SlStepList *self)
{
    if (self->step_in_view == SL_STEP_INPUT)
        return self->input_card;
    GtkWidget *card = gtk_widget_get_first_child(self->cards);
    for (int i = 0; i < self->step_in_view; i++)
        card = gtk_widget_get_next_sibling(card);
    return card;
}

/* A new card has no place until it has been laid out, so this waits for the frame after. */
static gboolean reveal_card(GtkWidget *widget, G_GNUC_UNUSED GdkFrameClock *clock,
                            G_GNUC_UNUSED void *data)
{
    SlStepList *self = SL_STEP_LIST(widget);
    if (--self->frames_to_reveal > 0)
        return G_SOURCE_CONTINUE;
    GtkWidget *card = card_in_view(self);
    GtkAdjustment *scroll = gtk_scrolled_window_get_vadjustment(self->scroller);
    graphene_rect_t bounds;
    /* A card that is being used must not move away under the pointer. */
    bool is_in_use =
        (gtk_widget_get_state_flags(self->cards) & GTK_STATE_FLAG_ACTIVE) ||
        (!self->is_card_new && gtk_widget_get_state_flags(card) & GTK_STATE_FLAG_PRELIGHT);
    if (!is_in_use && gtk_widget_compute_bounds(card, GTK_WIDGET(self->scroller), &bounds)) {
        double top = gtk_adjustment_get_value(scroll) + bounds.origin.y;
        gtk_adjustment_clamp_page(scroll, top - 8, top + bounds.size.height + 8);
    }
    return G_SOURCE_REMOVE;
}

static void update_cards(SlStepList *self)
{
    int count = sl_model_count_steps(self->document->model);
    GtkWidget *card = gtk_widget_get_first_child(self->cards);
    for (int index = 0; index < count || card; index++) {
        const SlStep *step = sl_model_get_step(self->document->model, index);
        GtkWidget *next = card ? gtk_widget_get_next_sibling(card) : NULL;
        if (card && step && sl_step_card_get_op(SL_STEP_CARD(card)) == step->op) {
            sl_step_card_update(SL_STEP_CARD(card));
        } else {
            if (step)
                gtk_widget_insert_before(sl_step_card_new(self->document, index), self->cards,
                                         card);
            if (card)
                gtk_box_remove(GTK_BOX(self->cards), card);
        }
        card = next;
    }
    gtk_widget_set_visible(self->hint, count == 0);
    gtk_widget_set_visible(self->scan_button, count == 0 && self->could_be_scan);
}

static void update(SlStepList *self)
{
    update_cards(self);
    int step = sl_model_get_view(self->document->model).content.step;
    sl_widget_set_css_class(self->input_card, "in-view", step == SL_STEP_INPUT);
    bool has_findings = sl_scheduler_get_findings(self->document->scheduler, step) != NULL;
    if (step == self->step_in_view && !(self->awaits_findings && has_findings))
        return;
    if (step != self->step_in_view) {
        self->step_in_view = step;
        self->is_card_new = gtk_widget_get_height(card_in_view(self)) == 0;
    }
    self->awaits_findings = !has_findings;
    if (self->frames_to_reveal == 0)
        gtk_widget_add_tick_callback(GTK_WIDGET(self), reveal_card, NULL, NULL);
    self->frames_to_reveal = 2;
}

/* Any read of the input may bring a new warning. */
static void update_input(SlStepList *self)
{
    const SlSource *input = sl_model_get_input(self->document->model);
    if (!input)
        return;
    g_autofree char *summary = sl_source_summary(input);
    g_autoptr(GPtrArray) warnings = sl_source_list_warnings(input);
    g_autoptr(GString) notes = g_string_new(NULL);
    for (guint i = 0; i < warnings->len; i++)
        g_string_append_printf(notes, "%s%s", i > 0 ? "\n" : "",
                               sl_without_subject(warnings->pdata[i], input->name));
    sl_label_show(self->input_summary, summary);
    sl_label_show(self->input_notes, notes->str);
}

static void on_input_changed(SlStepList *self)
{
    self->could_be_scan = sl_source_could_be_scan(sl_model_get_input(self->document->model));
}

static void on_settings_toggled(SlStepList *self)
{
    gtk_adjustment_set_value(gtk_scrolled_window_get_vadjustment(self->scroller), 0);
}

void sl_step_list_set_document(SlStepList *self, SlDocument *document)
{
    sl_input_settings_set_document(self->settings, document);
    sl_widget_follow(self, document, G_CALLBACK(on_input_changed), "input-changed", NULL);
    self->document = sl_widget_follow(self, document, G_CALLBACK(update), "recipe-changed",
                                      "view-changed", "frame-changed", NULL);
    sl_widget_follow(self, document, G_CALLBACK(update_input), "input-changed", "frame-changed",
                     "activity-changed", NULL);
    update(self);
}

void sl_step_list_offer_operations(SlStepList *self)
{
    gtk_menu_button_popup(self->add_button);
}

void sl_step_list_fold_all_but(SlStepList *self, int step)
{
    GtkWidget *card = gtk_widget_get_first_child(self->cards);
    for (int index = 0; card; index++, card = gtk_widget_get_next_sibling(card))
        sl_step_card_set_folded(SL_STEP_CARD(card), index != step);
}

static void sl_step_list_class_init(SlStepListClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(SL_TYPE_INPUT_SETTINGS);
    g_type_ensure(SL_TYPE_OP_CHOOSER);
    gtk_widget_class_set_template_from_resource(widget_class, SL_RESOURCE_PATH "/ui/step-list.ui");
    gtk_widget_class_bind_template_child(widget_class, SlStepList, scroller);
    gtk_widget_class_bind_template_child(widget_class, SlStepList, settings);
    gtk_widget_class_bind_template_child(widget_class, SlStepList, input_card);
    gtk_widget_class_bind_template_child(widget_class, SlStepList, input_summary);
    gtk_widget_class_bind_template_child(widget_class, SlStepList, input_notes);
    gtk_widget_class_bind_template_child(widget_class, SlStepList, scan_button);
    gtk_widget_class_bind_template_child(widget_class, SlStepList, cards);
    gtk_widget_class_bind_template_child(widget_class, SlStepList, hint);
    gtk_widget_class_bind_template_child(widget_class, SlStepList, add_button);
    gtk_widget_class_bind_template_callback(widget_class, on_select_input);
    gtk_widget_class_bind_template_callback(widget_class, on_settings_toggled);
}

static void sl_step_list_init(SlStepList *self)
{
    self->step_in_view = SL_STEP_INPUT;
    gtk_widget_init_template(GTK_WIDGET(self));
}
