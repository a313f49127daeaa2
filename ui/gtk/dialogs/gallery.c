#include "ui/gtk/dialogs/gallery.h"

#include "ui/gtk/dialogs/demos.h"

#define COLUMNS 5
#define THUMBNAIL_HEIGHT 136

struct _SlGallery {
    GtkBox parent_instance;
    GtkGrid *cards;
};

G_DEFINE_FINAL_TYPE(SlGallery, sl_gallery, GTK_TYPE_BOX)

static GtkWidget *new_label(const char *text, const char *css_class)
{
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "wrap", TRUE,
                                    "max-width-chars", 1, NULL);
    gtk_widget_add_css_class(label, css_class);
    return label;
}

static GtkWidget *new_card(const SlDemo *demo)
{
    g_autofree char *path = g_strdup_printf(SL_RESOURCE_PATH "/demos/%s.jpg", demo->name);
    GtkWidget *picture = gtk_picture_new_for_resource(path);
    gtk_picture_set_content_fit(GTK_PICTURE(picture), GTK_CONTENT_FIT_COVER);
    /* As an overlay, the picture takes the room that there is, and asks for none. */
    GtkWidget *thumbnail = g_object_new(GTK_TYPE_OVERLAY, "height-request", THUMBNAIL_HEIGHT, NULL);
    gtk_overlay_add_overlay(GTK_OVERLAY(thumbnail), picture);
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    gtk_box_append(GTK_BOX(box), thumbnail);
    gtk_box_append(GTK_BOX(box), new_label(_(demo->title), "heading"));
    gtk_box_append(GTK_BOX(box), new_label(_(demo->advice), "detail"));
    GtkWidget *card = g_object_new(GTK_TYPE_BUTTON, "name", demo->name, "child", box, "overflow",
                                   GTK_OVERFLOW_HIDDEN, NULL);
    gtk_widget_add_css_class(card, "demo");
    gtk_actionable_set_action_target(GTK_ACTIONABLE(card), "s", demo->name);
    gtk_actionable_set_action_name(GTK_ACTIONABLE(card), "win.open-demo");
    gtk_accessible_update_property(GTK_ACCESSIBLE(card), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   _(demo->title), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                   _(demo->advice), -1);
    return card;
}

/* A window that opens on a file need never decode the thumbnails. */
static void on_map(SlGallery *self)
{
    if (gtk_widget_get_first_child(GTK_WIDGET(self->cards)))
        return;
    for (int i = 0; sl_demo_get(i); i++)
        gtk_grid_attach(self->cards, new_card(sl_demo_get(i)), i % COLUMNS, i / COLUMNS, 1, 1);
}

static void sl_gallery_class_init(SlGalleryClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    gtk_widget_class_set_template_from_resource(widget_class, SL_RESOURCE_PATH "/ui/gallery.ui");
    gtk_widget_class_bind_template_child(widget_class, SlGallery, cards);
    gtk_widget_class_bind_template_callback(widget_class, on_map);
}

static void sl_gallery_init(SlGallery *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
