#include "ui/gtk/widgets/heat-map.h"

#include "core/data/number.h"
#include "core/view/colormap.h"
#include "ui/gtk/widgets/chart.h"

#include <math.h>

#define CELL_DIGITS 3
#define LETTERS_PER_CELL 3.8
#define LARGEST_LETTERS 12

struct _SlHeatMap {
    GtkWidget parent_instance;
    SlStencil *values, *factors;
    SlHeatScale scale;
};

G_DEFINE_FINAL_TYPE(SlHeatMap, sl_heat_map, GTK_TYPE_WIDGET)

static cairo_surface_t *paint_values(const SlStencil *values, SlHeatScale scale)
{
    static const char *const maps[] = {
        [SL_HEAT_GRAY] = "gray", [SL_HEAT_SIGNED] = "blue-red", [SL_HEAT_GAIN] = "viridis"};
    int count = values->width * values->height;
    SlStyle range = {.low = INFINITY, .high = -INFINITY};
    for (int i = 0; i < count; i++) {
        range.low = fmin(range.low, values->weights[i]);
        range.high = fmax(range.high, values->weights[i]);
    }
    if (scale != SL_HEAT_GRAY) {
        range.high = fmax(fmax(-range.low, range.high), DBL_MIN);
        range.low = scale == SL_HEAT_SIGNED ? -range.high : 0;
    }
    uint32_t colors[SL_COLORMAP_SIZE];
    sl_colormap_fill(sl_colormap_find(maps[scale], NULL), colors);
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_ARGB32, values->width, values->height);
    uint32_t *pixels = (uint32_t *)cairo_image_surface_get_data(surface);
    for (int i = 0; i < count; i++)
        pixels[i] =
            colors[lround(sl_style_level(&range, values->weights[i]) * (SL_COLORMAP_SIZE - 1))];
    cairo_surface_mark_dirty(surface);
    return surface;
}

static void label_cells(SlHeatMap *self, cairo_t *cr, cairo_surface_t *colors, double cell)
{
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(GTK_WIDGET(self), NULL);
    PangoFontDescription *font = pango_font_description_new();
    pango_font_description_set_absolute_size(font, fmin(cell / LETTERS_PER_CELL, LARGEST_LETTERS) *
                                                       PANGO_SCALE);
    pango_layout_set_font_description(layout, font);
    pango_font_description_free(font);
    pango_layout_set_alignment(layout, PANGO_ALIGN_CENTER);
    for (int i = 0; i < self->values->width * self->values->height; i++) {
        double value = self->values->weights[i];
        g_autofree char *text = g_strdup_printf(
            "%s\n×%s", sl_number_format_digits(value, fabs(value) < 1000 ? CELL_DIGITS : 5).text,
            sl_number_format_digits(self->factors->weights[i], CELL_DIGITS - 1).text);
        int width, height, column = i % self->values->width, row = i / self->values->width;
        pango_layout_set_text(layout, text, -1);
        pango_layout_get_pixel_size(layout, &width, &height);
        bool is_dark =
            (((const uint32_t *)cairo_image_surface_get_data(colors))[i] >> 8 & 0xff) < 0x80;
        sl_set_source_packed(cr, is_dark ? 0xffffff : 0, 1);
        cairo_move_to(cr, round((column + 0.5) * cell - width / 2.0),
                      round((row + 0.5) * cell - height / 2.0));
        pango_cairo_show_layout(cr, layout);
    }
}

static void sl_heat_map_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    SlHeatMap *self = SL_HEAT_MAP(widget);
    const SlStencil *values = self->values;
    if (!values)
        return;
    float width = (float)gtk_widget_get_width(widget),
          height = (float)gtk_widget_get_height(widget);
    double cell = fmin((width - 2.0) / values->width, (height - 2.0) / values->height);
    cell = cell > 4 ? floor(cell) : cell;
    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &GRAPHENE_RECT_INIT(0, 0, width, height));
    cairo_translate(cr, round((width - cell * values->width) / 2),
                    round((height - cell * values->height) / 2));
    cairo_rectangle(cr, 0, 0, round(cell * values->width), round(cell * values->height));
    sl_set_source_text(cr, widget, 0.25);
    cairo_stroke_preserve(cr);
    cairo_surface_t *colors = paint_values(values, self->scale);
    cairo_save(cr);
    cairo_scale(cr, cell, cell);
    cairo_set_source_surface(cr, colors, 0, 0);
    cairo_pattern_set_extend(cairo_get_source(cr), CAIRO_EXTEND_PAD);
    cairo_pattern_set_filter(cairo_get_source(cr), self->scale == SL_HEAT_GAIN
                                                       ? CAIRO_FILTER_BILINEAR
                                                       : CAIRO_FILTER_NEAREST);
    cairo_fill(cr);
    cairo_restore(cr);
    if (self->factors)
        label_cells(self, cr, colors, cell);
    cairo_surface_destroy(colors);
    cairo_destroy(cr);
}

static void keep_copy(SlStencil **kept, const SlStencil *stencil)
{
    g_free(*kept);
    *kept = stencil ? g_memdup2(stencil,
                                sizeof *stencil + sizeof(double) * stencil->width * stencil->height)
                    : NULL;
}

void sl_heat_map_show(SlHeatMap *self, const SlStencil *values, SlHeatScale scale,
                      const SlStencil *factors)
{
    keep_copy(&self->values, values);
    keep_copy(&self->factors, factors);
    self->scale = scale;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void sl_heat_map_finalize(GObject *object)
{
    g_free(SL_HEAT_MAP(object)->values);
    g_free(SL_HEAT_MAP(object)->factors);
    G_OBJECT_CLASS(sl_heat_map_parent_class)->finalize(object);
}

static void sl_heat_map_class_init(SlHeatMapClass *class)
{
    G_OBJECT_CLASS(class)->finalize = sl_heat_map_finalize;
    GTK_WIDGET_CLASS(class)->snapshot = sl_heat_map_snapshot;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_IMG);
}

static void sl_heat_map_init(G_GNUC_UNUSED SlHeatMap *self)
{
}
