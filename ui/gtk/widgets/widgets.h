/* What the widgets share. */
#pragma once

#include "core/io/samples/samples.h"
#include "ui/gtk/document/edits.h"
#include "ui/gtk/document/shapes.h"

#include <adwaita.h>

#define SL_RESOURCE_PATH "/org/slicelens/Slicelens"

/* Loads the icons and the style sheet, once GTK has a display. */
void sl_widgets_init(void);

/* Calls `update(widget)` at each signal of the document's parts in the NULL-terminated list, while
 * the widget lives. Returns a reference that lasts as long as the widget. */
G_GNUC_NULL_TERMINATED
SlDocument *sl_widget_follow(void *widget, SlDocument *document, GCallback update, ...);

/* Once a window is gone. GTK 4.8 keeps a widget for ever if it and another are hidden around the
 * focus within one frame, and that widget would keep the document's worker and its memory. */
void sl_widgets_dispose_strays(SlDocument *document);

/* The name that a screen reader gives. */
void sl_widget_set_accessible_name(void *widget, const char *name);
void sl_widget_set_css_class(void *widget, const char *css_class, bool is_set);

/* Device pixels for each of the widget's units. It is fractional only from GTK 4.12 on. */
double sl_widget_get_device_scale(GtkWidget *widget);

/* A flat button of this type. `title` is its tooltip and accessible name. */
GtkWidget *sl_icon_button_new(GType type, const char *name, const char *icon, const char *title);

/* A button that emits color-set. Colours are 0xRRGGBB. */
GtkWidget *sl_color_button_new(const char *title);
uint32_t sl_color_button_get(GtkWidget *button);
void sl_color_button_show(GtkWidget *button, uint32_t color);

/* A check button for a channel or a class. It shows the colour, and the name or else the number. */
GtkCheckButton *sl_swatch_check_button_new(const char *name, const char *title);
void sl_check_button_show_swatch(GtkCheckButton *check, int index, SlChannel channel);

/* As a click on the toggle button, if it is there to be clicked. */
void sl_toggle_if_shown(void *button);
void sl_cancel_and_clear(GCancellable **cancellable);

/* The label is plain text. `target` may be NULL. */
void sl_menu_add(GMenu *menu, const char *label, const char *action, GVariant *target);

/* Takes a decimal comma too. Tells the user if it is no number. */
bool sl_read_number(SlDocument *document, const char *text, double *value);

/* Shows plain text in any encoding, and hides the label when there is none. */
void sl_label_show(GtkLabel *label, const char *text);

/* A message without its leading "SUBJECT: ", for a place that names the subject already. */
const char *sl_without_subject(const char *message, const char *subject);

/* The translated title of a step, or of the input. */
const char *sl_step_title(SlDocument *document, int step);

/* The same with its name, or with a number where the recipe has several of its kind. */
char *sl_step_distinct_title(const SlRecipe *recipe, int step);

/* The title with the step's number, as "2. Threshold". */
char *sl_step_caption(SlDocument *document, int step);

/* As "INPUT-STEP.EXTENSION", which is never the input's own name. */
char *sl_suggest_file_name(SlDocument *document, const char *extension);

/* A sample's title, or a file's name without its folder. */
char *sl_source_title(const SlSource *source);

/* Those of its axes, as "ZYX". Colours come last. */
char *sl_source_letters(const SlSource *source);

/* As "512 × 512, uint8", from "512 x 512". */
char *sl_lengths_summary(const char *lengths, SlDtype dtype);
char *sl_source_summary(const SlSource *source);
