#include "tests/ui/audit.h"

#include "ui/gtk/steps/step-card.h"

#define SCREEN_WIDTH 1280
#define SCREEN_HEIGHT 720
#define MAX_PRESSES 400

typedef struct {
    const char *screen;
    GHashTable *reached; /* what Tab has focused, and all that holds it */
    int controls;
} Audit;

static void complain(const Audit *audit, GtkWidget *widget, const char *fault)
{
    g_autoptr(GString) path =
        g_string_new(GTK_IS_LABEL(widget) ? gtk_label_get_text(GTK_LABEL(widget)) : "");
    for (int level = 0; widget && level < 5; level++, widget = gtk_widget_get_parent(widget))
        g_string_append_printf(path, " < %s", gtk_widget_get_name(widget));
    g_test_message("%s: %s %s", audit->screen, path->str, fault);
    g_test_fail();
}

static void press_tab_all_round(Audit *audit, GtkWidget *window)
{
    for (int presses = 0, repeats = 0; presses < MAX_PRESSES && repeats < 3; presses++) {
        g_signal_emit_by_name(window, "move-focus", GTK_DIR_TAB_FORWARD);
        GtkWidget *widget = gtk_root_get_focus(gtk_widget_get_root(window));
        repeats += widget && g_hash_table_contains(audit->reached, widget);
        for (; widget; widget = gtk_widget_get_parent(widget))
            g_hash_table_add(audit->reached, widget);
    }
}

static bool has_name(GtkWidget *widget)
{
    if (GTK_IS_MENU_BUTTON(widget) && gtk_menu_button_get_label(GTK_MENU_BUTTON(widget))) {
        if (gtk_get_minor_version() >= 12) /* a button's text is then its name */
            return *gtk_menu_button_get_label(GTK_MENU_BUTTON(widget)) != '\0';
        widget = gtk_widget_get_first_child(widget);
    }
    GtkAccessible *accessible = GTK_ACCESSIBLE(widget);
    return gtk_test_accessible_has_property(accessible, GTK_ACCESSIBLE_PROPERTY_LABEL) ||
           gtk_test_accessible_has_relation(accessible, GTK_ACCESSIBLE_RELATION_LABELLED_BY);
}

/* These are named as a whole, and the focus goes to a part. */
static bool is_compound(GtkWidget *widget)
{
    return GTK_IS_EDITABLE(widget) || GTK_IS_DROP_DOWN(widget) || GTK_IS_MENU_BUTTON(widget) ||
           GTK_IS_COLUMN_VIEW(widget) || GTK_IS_LIST_VIEW(widget) || ADW_IS_COMBO_ROW(widget);
}

static bool is_control(GtkWidget *widget)
{
    bool only_holds = GTK_IS_SCROLLED_WINDOW(widget) || GTK_IS_PANED(widget) ||
                      GTK_IS_LIST_BOX_ROW(widget) || GTK_IS_LIST_BOX(widget);
    return is_compound(widget) || GTK_IS_BUTTON(widget) || GTK_IS_SCALE(widget) ||
           GTK_IS_SWITCH(widget) ||
           (gtk_widget_get_focusable(widget) && gtk_widget_get_can_focus(widget) && !only_holds);
}

/* Tab goes to the active one of a group, and the arrow keys to the others. */
static bool is_other_radio_button(GtkWidget *widget)
{
    return GTK_IS_CHECK_BUTTON(widget) && !gtk_check_button_get_active(GTK_CHECK_BUTTON(widget)) &&
           g_str_equal(gtk_widget_get_css_name(gtk_widget_get_first_child(widget)), "radio");
}

static void check(Audit *audit, GtkWidget *widget)
{
    if (!gtk_widget_get_mapped(widget) || GTK_IS_WINDOW_CONTROLS(widget))
        return;
    if (GTK_IS_LABEL(widget) && gtk_widget_get_ancestor(widget, SL_TYPE_STEP_CARD) &&
        pango_layout_is_ellipsized(gtk_label_get_layout(GTK_LABEL(widget))))
        complain(audit, widget, "is cut short");
    if (is_control(widget)) {
        audit->controls++;
        if (!has_name(widget))
            complain(audit, widget, "has no name");
        if (gtk_widget_is_sensitive(widget) && !is_other_radio_button(widget) &&
            !g_hash_table_contains(audit->reached, widget))
            complain(audit, widget, "is not reached by Tab");
    }
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child && !is_compound(widget);
         child = gtk_widget_get_next_sibling(child))
        check(audit, child);
}

void sl_audit(SlDriver *driver, GtkWidget *window, const char *screen)
{
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    Audit audit = {screen, reached, 0};
    SL_WAIT_UNTIL(gtk_widget_get_width(window) > 0);
    sl_driver_settle(driver);
    press_tab_all_round(&audit, window);
    check(&audit, window);
    g_assert_cmpint(audit.controls, >, 0);

    int width, height;
    gtk_widget_measure(window, GTK_ORIENTATION_HORIZONTAL, -1, &width, NULL, NULL, NULL);
    gtk_widget_measure(window, GTK_ORIENTATION_VERTICAL, MAX(width, SCREEN_WIDTH), &height, NULL,
                       NULL, NULL);
    g_autofree char *fault = g_strdup_printf("needs %d x %d pixels", width, height);
    if (width > SCREEN_WIDTH || height > SCREEN_HEIGHT)
        complain(&audit, window, fault);
}
