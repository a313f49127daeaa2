#include "ui/gtk/dialogs/shortcuts.h"

/* A row without keys is a heading. One without an action tells of keys that are bound elsewhere. */
static const struct {
    const char *title, *keys, *action, *argument;
} shortcuts[] = {
    {.title = N_("Files")},
    {N_("Open a file"), "<Control>o", "win.open", NULL},
    {N_("Open a folder"), "<Control><Shift>o", "win.open-folder", NULL},
    {N_("Paste a picture or a file"), "<Control>v", "win.paste", NULL},
    {N_("Show the demonstrations"), "<Control>g", "win.gallery", NULL},
    {N_("Save the workspace"), "<Control>s", "win.save", NULL},
    {N_("Save it under another name"), "<Control><Shift>s", "win.save-as", NULL},
    {N_("Open a recipe"), "<Control>r", "win.open-recipe", NULL},
    {N_("Save the recipe"), "<Control><Shift>r", "win.save-recipe", NULL},
    {N_("Compose a figure"), "<Control>f", "win.figure", NULL},
    {N_("Copy the picture"), "<Control>c", "win.copy", NULL},
    {N_("Export the picture as PNG"), "<Control>e", "win.export", "png"},
    {N_("Export the values as TIFF"), "<Control><Shift>e", "win.export", "tif"},
    {.title = N_("General")},
    {N_("Main menu"), "F10", NULL, NULL},
    {N_("Full screen, with large sliders"), "F11", "win.full-screen", NULL},
    {N_("Keyboard shortcuts"), "<Control>question", "win.shortcuts", NULL},
    {N_("Close the window"), "<Control>w|<Control>q", "window.close", NULL},
    {.title = N_("Steps")},
    {N_("Undo"), "<Control>z", "win.undo", NULL},
    {N_("Redo"), "<Control><Shift>z|<Control>y", "win.redo", NULL},
    {N_("Add a step"), "<Control>n", "win.choose-step", NULL},
    {N_("View the step before"), "<Alt>Up", "win.select-step", "up"},
    {N_("View the step after"), "<Alt>Down", "win.select-step", "down"},
    {N_("Move the step up"), "<Alt><Shift>Up", "win.move-step", "up"},
    {N_("Move the step down"), "<Alt><Shift>Down", "win.move-step", "down"},
    {N_("Bypass the step"), "<Control>b", "win.bypass-step", NULL},
    {N_("Remove the step"), "<Control>Delete", "win.remove-step", NULL},
    {N_("Fold the other steps"), "<Control>j", "win.fold-others", NULL},
    {N_("Cancel the work, the tool or the sweep"), "Escape", "win.cancel", NULL},
    {.title = N_("On the Picture")},
    {N_("Go to the picture"), "<Control>m", "win.focus-picture", NULL},
    {N_("Pan, with any arrow"), "Right", NULL, NULL},
    {N_("Move the pointer, with any arrow"), "<Shift>Right", NULL, NULL},
    {N_("Move it in long steps"), "<Control><Shift>Right", NULL, NULL},
    {N_("Choose the object there, or use the tool"), "space", NULL, NULL},
    {N_("Start the profile there"), "Home", NULL, NULL},
    {N_("End the profile there"), "End", NULL, NULL},
    {N_("Move the divider, left or right"), "<Control>Right", NULL, NULL},
    {N_("Paint the first class; other digits for the others"), "1", NULL, NULL},
    {N_("Smaller brush"), "bracketleft", NULL, NULL},
    {N_("Larger brush"), "bracketright", NULL, NULL},
    {N_("Remove the chosen mark"), "Delete", NULL, NULL},
    {.title = N_("On a Volume")},
    {N_("Turn it, or the oblique plane, with any arrow"), "Right", NULL, NULL},
    {N_("Return to the first camera"), "Home", NULL, NULL},
    {N_("Hide the chosen object"), "Delete", NULL, NULL},
    {.title = N_("View")},
    {N_("Hold to see the step before"), "b", NULL, NULL},
    {N_("Go round the ways to compare"), "<Control>d", "win.toggle", "compare"},
    {N_("Explain the step"), "<Control>i", "view.explain", NULL},
    {N_("Line profile"), "<Control>k", "view.profile", NULL},
    {N_("Table"), "<Control>t", "win.toggle", "table"},
    {N_("Overlays"), "<Control>l", "win.toggle", "overlays"},
    {N_("Go round projection, sinogram, picture and result"), "<Control>p", "win.toggle",
     "picture"},
    {N_("Previous slice"), "<Alt>Left", "win.advance", "back"},
    {N_("Next slice"), "<Alt>Right", "win.advance", "on"},
    {N_("Play through the slices"), "<Control>space", "win.toggle", "play"},
    {N_("Zoom in"), "<Control>plus|<Control>equal|<Control>KP_Add", "win.zoom", "in"},
    {N_("Zoom out"), "<Control>minus|<Control>KP_Subtract", "win.zoom", "out"},
    {N_("Fit the picture"), "<Control>0", "win.zoom", "fit"},
    {N_("One screen pixel per sample"), "<Control>1", "win.zoom", "original"},
};

void sl_shortcuts_install(GtkWidgetClass *class)
{
    for (size_t i = 0; i < G_N_ELEMENTS(shortcuts); i++) {
        if (!shortcuts[i].action)
            continue;
        g_autoptr(GtkShortcut) shortcut = gtk_shortcut_new_with_arguments(
            gtk_shortcut_trigger_parse_string(shortcuts[i].keys),
            gtk_named_action_new(shortcuts[i].action), shortcuts[i].argument ? "s" : NULL,
            shortcuts[i].argument);
        gtk_widget_class_add_shortcut(class, shortcut);
    }
}

static GtkWidget *new_row(const char *title, const char *keys)
{
    g_auto(GStrv) choices = g_strsplit(keys, "|", 2);
    guint key;
    GdkModifierType modifiers;
    gtk_accelerator_parse(choices[0], &key, &modifiers);
    g_autofree char *text = gtk_accelerator_get_label(key, modifiers);
    GtkWidget *cap = g_object_new(GTK_TYPE_LABEL, "label", text, "valign", GTK_ALIGN_CENTER, NULL);
    gtk_widget_add_css_class(cap, "keys");
    GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12);
    gtk_box_append(GTK_BOX(row), g_object_new(GTK_TYPE_LABEL, "label", title, "xalign", 0.0, "wrap",
                                              TRUE, "hexpand", TRUE, NULL));
    gtk_box_append(GTK_BOX(row), cap);
    return row;
}

/* Each column starts at a heading, once the one before is long enough. */
static GtkWidget *new_columns(void)
{
    GtkWidget *columns = g_object_new(GTK_TYPE_BOX, "homogeneous", TRUE, "spacing", 36, NULL),
              *column = NULL;
    gtk_widget_add_css_class(columns, "shortcut-list");
    for (size_t i = 0, start = 0; i < G_N_ELEMENTS(shortcuts); i++) {
        if (!column || (!shortcuts[i].keys && i - start >= G_N_ELEMENTS(shortcuts) / 3)) {
            column = gtk_box_new(GTK_ORIENTATION_VERTICAL, 3);
            gtk_box_append(GTK_BOX(columns), column);
            start = i;
        }
        const char *title = _(shortcuts[i].title);
        gtk_box_append(GTK_BOX(column),
                       shortcuts[i].keys
                           ? new_row(title, shortcuts[i].keys)
                           : g_object_new(GTK_TYPE_LABEL, "label", title, "xalign", 0.0,
                                          "css-classes", SL_CHOICES("heading"), NULL));
    }
    return columns;
}

void sl_shortcuts_present(GtkWindow *parent)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    gtk_box_append(GTK_BOX(box), adw_header_bar_new());
    gtk_box_append(GTK_BOX(box),
                   g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", new_columns(), "vexpand", TRUE,
                                "hscrollbar-policy", GTK_POLICY_NEVER, NULL));
    GtkWidget *window =
        g_object_new(ADW_TYPE_WINDOW, "title", _("Keyboard Shortcuts"), "content", box,
                     "transient-for", parent, "modal", TRUE, "destroy-with-parent", TRUE,
                     "default-width", 1140, "default-height", 620, NULL);
    GtkEventController *escape = gtk_shortcut_controller_new();
    gtk_shortcut_controller_add_shortcut(GTK_SHORTCUT_CONTROLLER(escape),
                                         gtk_shortcut_new(gtk_keyval_trigger_new(GDK_KEY_Escape, 0),
                                                          gtk_named_action_new("window.close")));
    gtk_widget_add_controller(window, escape);
    gtk_window_present(GTK_WINDOW(window));
}
