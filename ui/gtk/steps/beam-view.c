#include "ui/gtk/steps/beam-view.h"

#include "core/data/number.h"
#include "ui/gtk/widgets/chart.h"
#include "ui/gtk/widgets/widgets.h"

#include <math.h>

#define HEIGHT 132
#define MARGIN 8
/* Pixels. A sample close to the source is drawn at least so large. */
#define MIN_RADIUS 3
#define ARROW_GAP 6
#define ARROW_HEAD 5

struct _SlBeamView {
    GtkWidget parent_instance;
    SlBeamDiagram beam;
};

G_DEFINE_FINAL_TYPE(SlBeamView, sl_beam_view, GTK_TYPE_WIDGET)

/* As the angles rise the source goes round counter-clockwise, so the sample turns clockwise. */
static void draw_turn(cairo_t *cr, SlPoint axis, double radius, double degrees)
{
    double sense = copysign(1, degrees), start = -G_PI / 2;
    double end = start + sense * fmin(fabs(degrees), 335) * G_PI / 180;
    cairo_new_path(cr);
    (sense > 0 ? cairo_arc : cairo_arc_negative)(cr, axis.x, axis.y, radius, start, end);
    for (int side = -1; side <= 1; side += 2) {
        double back = end - sense * G_PI / 2 + side * 0.5;
        cairo_move_to(cr, axis.x + radius * cos(end), axis.y + radius * sin(end));
        cairo_rel_line_to(cr, ARROW_HEAD * cos(back), ARROW_HEAD * sin(back));
    }
    cairo_stroke(cr);
}

/* The detector's columns count downwards. */
static void draw_beam(GtkWidget *widget, cairo_t *cr, double width, double height)
{
    const SlBeamDiagram *beam = &SL_BEAM_VIEW(widget)->beam;
    double across = fmax(beam->left_mm, beam->radius_mm) + fmax(beam->right_mm, beam->radius_mm);
    double length = fmax(beam->source_detector_mm, beam->source_axis_mm + beam->radius_mm);
    double scale = fmin((width - 2 * MARGIN) / length, (height - 2 * MARGIN - ARROW_GAP) / across);
    SlPoint source = {(width - scale * length) / 2,
                      (height - scale * across) / 2 + scale * fmax(beam->left_mm, beam->radius_mm)};
    SlPoint axis = {source.x + scale * beam->source_axis_mm, source.y};
    double detector = source.x + scale * beam->source_detector_mm;
    double top = source.y - scale * beam->left_mm, bottom = source.y + scale * beam->right_mm;
    double radius = fmax(scale * beam->radius_mm, MIN_RADIUS);

    sl_set_source_accent(cr, widget, 0.18);
    cairo_move_to(cr, source.x, source.y);
    cairo_line_to(cr, detector, top);
    cairo_line_to(cr, detector, bottom);
    cairo_fill(cr);
    sl_set_source_text(cr, widget, 0.45);
    cairo_set_line_width(cr, 1);
    cairo_set_dash(cr, (const double[]){3, 3}, 2, 0);
    cairo_move_to(cr, source.x, source.y);
    cairo_line_to(cr, detector, source.y);
    cairo_stroke(cr);
    cairo_set_dash(cr, NULL, 0, 0);
    cairo_arc(cr, axis.x, axis.y, radius, 0, 2 * G_PI);
    cairo_fill(cr);
    sl_set_source_text(cr, widget, 0.85);
    cairo_set_line_width(cr, 1.25);
    draw_turn(cr, axis, radius + ARROW_GAP, beam->turn);
    cairo_set_line_width(cr, 3);
    cairo_move_to(cr, detector, top);
    cairo_line_to(cr, detector, bottom);
    cairo_stroke(cr);
    sl_set_source_accent(cr, widget, 1);
    cairo_arc(cr, source.x, source.y, 3.5, 0, 2 * G_PI);
    cairo_fill(cr);
}

static char *describe(const SlBeamDiagram *beam)
{
    return g_strdup_printf(_("Source to axis %s mm, to detector %s mm; voxels of %s µm"),
                           sl_number_format_digits(beam->source_axis_mm, 4).text,
                           sl_number_format_digits(beam->source_detector_mm, 4).text,
                           sl_number_format_digits(1000 * beam->voxel_mm, 4).text);
}

static void snapshot_beam(GtkWidget *widget, GtkSnapshot *snapshot)
{
    const SlBeamDiagram *beam = &SL_BEAM_VIEW(widget)->beam;
    int width = gtk_widget_get_width(widget), height = gtk_widget_get_height(widget), text_height;
    g_autofree char *text = describe(beam);
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(widget, text);
    pango_layout_set_width(layout, width * PANGO_SCALE);
    pango_layout_get_pixel_size(layout, NULL, &text_height);
    cairo_t *cr =
        gtk_snapshot_append_cairo(snapshot, &GRAPHENE_RECT_INIT(0, 0, (float)width, (float)height));
    draw_beam(widget, cr, width, height - text_height);
    sl_set_source_text(cr, widget, 1);
    cairo_move_to(cr, 0, height - text_height);
    pango_cairo_show_layout(cr, layout);
    cairo_destroy(cr);
}

void sl_beam_view_show(SlBeamView *self, const SlBeamDiagram *beam)
{
    bool diverges = beam && beam->source_axis_mm > 0;
    gtk_widget_set_visible(GTK_WIDGET(self), diverges);
    if (!diverges)
        return;
    self->beam = *beam;
    g_autofree char *text = describe(beam);
    sl_widget_set_accessible_name(self, text);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void sl_beam_view_class_init(SlBeamViewClass *class)
{
    GTK_WIDGET_CLASS(class)->snapshot = snapshot_beam;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
}

static void sl_beam_view_init(SlBeamView *self)
{
    gtk_widget_set_size_request(GTK_WIDGET(self), -1, HEIGHT);
    gtk_widget_set_visible(GTK_WIDGET(self), FALSE);
    gtk_widget_set_tooltip_text(GTK_WIDGET(self),
                                _("The scan from above. The arrow shows how the sample turns."));
}
