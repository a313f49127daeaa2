#pragma once

#include "ui/gtk/dialogs/demos.h"
#include "ui/gtk/display/axis-bar.h"
#include "ui/gtk/display/display-bar.h"
#include "ui/gtk/display/status-bar.h"
#include "ui/gtk/document/recovery.h"
#include "ui/gtk/results/sweep-sheet.h"
#include "ui/gtk/steps/step-list.h"
#include "ui/gtk/window/viewer.h"
#include "ui/gtk/window/window.h"

struct _SlWindow {
    AdwApplicationWindow parent_instance;
    AdwWindowTitle *title;
    AdwToastOverlay *toasts;
    GtkStack *pages, *pictures;
    GMenu *sample_menu, *recent_menu, *values_menu;
    AdwSplitButton *open_button;
    GtkWidget *export_button, *history_buttons, *back_button;
    GtkWidget *header;
    GtkPaned *columns;
    SlStepList *steps;
    SlViewer *viewer;
    SlSweepSheet *sweep_sheet;
    SlAxisBar *axis_bar;
    SlDisplayBar *display_bar;
    SlStatusBar *status_bar;

    SlDocument *document;
    SlRecovery *recovery;
    AdwToast *undo_toast; /* or NULL */
    const SlDemo *demo;   /* while it opens */
    guint held_key;
    unsigned disabled_actions; /* a bit for each, so that a frame touches none */
};

typedef struct {
    const char *name;
    bool has_argument;
    void (*run)(SlWindow *self, const char *argument);
} SlWindowAction;

/* It ends in a row without a name. */
extern const SlWindowAction sl_window_file_actions[];

/* Puts an item for each format that holds values before the menu's own. */
void sl_window_list_value_formats(GMenu *menu);

void sl_window_install_actions(GtkWidgetClass *class);

/* Enables the actions that make sense for the document as it is. */
void sl_window_update_actions(SlWindow *self);

/* The gallery, or the work if there is any. */
void sl_window_show_gallery(SlWindow *self, bool is_shown);

/* Full screen, with large letters and sliders, and without the title and status bars. */
bool sl_window_is_presenting(SlWindow *self);
void sl_window_set_presenting(SlWindow *self, bool is_presenting);

/* Follows the mouse buttons and the keys: for undo's gestures, and for the key that is held. */
void sl_window_watch_input(SlWindow *self);

void sl_window_offer_steps(SlWindow *self, const SlFoundSteps *found);
gboolean sl_window_ask_before_closing(GtkWindow *window);
