#include "ui/gtk/document/row-choice.h"

#include "ui/gtk/document/document-private.h"

#include <math.h>
#include <string.h>

/* Each is -1 where the table has no such column. */
typedef struct {
    int x, y, z, t, radius, diameter, angle, rho;
} Columns;

static Columns find_columns(const SlTable *table)
{
    return (Columns){
        sl_table_find(table, "x"),      sl_table_find(table, "y"),
        sl_table_find(table, "z"),      sl_table_find(table, "t"),
        sl_table_find(table, "radius"), sl_table_find(table, "diameter"),
        sl_table_find(table, "angle"),  sl_table_find(table, "rho"),
    };
}

/* Each time point has objects and labels of its own. */
static bool is_of_time_in_view(SlDocument *self, const double *cells, Columns columns)
{
    return columns.t < 0 || cells[columns.t] == (double)self->frame->view.content.t;
}

/* A diameter is in the file's unit, and all else in pixels. */
static bool read_object(SlDocument *self, const double *cells, Columns columns, SlOverlay *object)
{
    *object = (SlOverlay){
        .z = columns.z >= 0 && isfinite(cells[columns.z]) ? llround(cells[columns.z]) : -1};
    if (!is_of_time_in_view(self, cells, columns))
        return false;
    if (columns.angle >= 0 && columns.rho >= 0) {
        object->shape = SL_OVERLAY_LINE;
        object->size = cells[columns.angle];
        object->x = cells[columns.rho] * cos(object->size * G_PI / 180);
        object->y = cells[columns.rho] * sin(object->size * G_PI / 180);
        return true;
    }
    if (columns.x < 0 || columns.y < 0)
        return false;
    double pixel = self->frame->info.pixel_size.x > 0 ? self->frame->info.pixel_size.x : 1;
    object->shape = SL_OVERLAY_CIRCLE;
    object->x = cells[columns.x];
    object->y = cells[columns.y];
    if (columns.radius >= 0)
        object->size = cells[columns.radius];
    else if (columns.diameter >= 0)
        object->size = cells[columns.diameter] / pixel / 2;
    return isfinite(object->x + object->y + object->size);
}

static const SlTable *table_in_view(SlDocument *self)
{
    const SlFindings *findings = sl_document_get_findings(self, self->view.content.step);
    return findings ? findings->results.table : NULL;
}

static void show_slice_of(SlDocument *self, const double *cells, Columns columns)
{
    const SlStepReport *report = sl_document_get_report(self, self->view.content.step);
    SlView view = self->view;
    if (report && columns.z >= 0 && cells[columns.z] >= 0) {
        sl_content_choose_slice(&view.content, llround(cells[columns.z]), report->shape.z);
        view.content.plane = SL_PLANE_XY;
    }
    if (columns.t >= 0)
        view.content.t = (int64_t)cells[columns.t];
    if (view.content.z != self->view.content.z || view.content.depth != self->view.content.depth ||
        view.content.t != self->view.content.t || view.content.plane != self->view.content.plane)
        sl_document_set_view(self, view);
}

static void set_choice(SlDocument *self, const SlTable *table, int64_t row)
{
    g_clear_pointer(&self->chosen, sl_table_unref);
    if (row >= 0)
        self->chosen = sl_table_copy(table, row, 1);
    g_signal_emit_by_name(self, "row-chosen");
}

void sl_document_choose_row(SlDocument *self, const SlTable *table, int64_t row)
{
    if (row >= 0)
        show_slice_of(self, sl_table_row(table, row), find_columns(table));
    set_choice(self, table, row);
}

int64_t sl_document_find_chosen_row(SlDocument *self, const SlTable *table)
{
    if (!self->chosen || !table || table->columns != self->chosen->columns)
        return -1;
    size_t bytes = (size_t)table->columns * sizeof(double);
    for (int64_t row = 0; row < table->rows; row++)
        if (memcmp(sl_table_row(table, row), sl_table_row(self->chosen, 0), bytes) == 0)
            return row;
    return -1;
}

void sl_document_check_choice(SlDocument *self)
{
    if (sl_document_find_chosen_row(self, table_in_view(self)) < 0)
        g_clear_pointer(&self->chosen, sl_table_unref);
}

bool sl_document_get_chosen_object(SlDocument *self, SlOverlay *object)
{
    return self->chosen && sl_document_shows_input_pixels(self) &&
           read_object(self, sl_table_row(self->chosen, 0), find_columns(self->chosen), object);
}

static double distance_to_edge(SlOverlay object, SlPoint point)
{
    double dx = point.x - object.x;
    double dy = point.y - object.y;
    if (object.shape == SL_OVERLAY_LINE)
        return fabs(dx * cos(object.size * G_PI / 180) + dy * sin(object.size * G_PI / 180));
    return fabs(hypot(dx, dy) - object.size);
}

/* Of the objects that hold the point or come within reach, the one with the nearest edge. */
static int64_t find_nearest(SlDocument *self, const SlTable *table, SlPoint point, double reach)
{
    Columns columns = find_columns(table);
    int64_t nearest = -1;
    double least = INFINITY;
    for (int64_t row = 0; row < table->rows; row++) {
        SlOverlay object;
        if (!read_object(self, sl_table_row(table, row), columns, &object) ||
            (object.z >= 0 && object.z != self->frame->view.content.z))
            continue;
        double distance = distance_to_edge(object, point);
        bool is_inside = object.shape == SL_OVERLAY_CIRCLE &&
                         hypot(point.x - object.x, point.y - object.y) < object.size;
        if ((is_inside || distance <= reach) && distance < least) {
            nearest = row;
            least = distance;
        }
    }
    return nearest;
}

static void choose_label(SlDocument *self, const SlProbe *probe)
{
    const SlTable *table = table_in_view(self);
    int column = table ? sl_table_find(table, "label") : -1;
    int64_t found = -1;
    for (int64_t row = 0; column >= 0 && probe->count > 0 && row < table->rows; row++) {
        const double *cells = sl_table_row(table, row);
        if (cells[column] == probe->values[0] &&
            is_of_time_in_view(self, cells, find_columns(table)))
            found = row;
    }
    set_choice(self, table, found);
}

void sl_document_choose_at(SlDocument *self, SlPoint point, double reach)
{
    const SlTable *table = table_in_view(self);
    if (!table || !sl_document_shows_input_pixels(self))
        return;
    if (self->frame->info.kind != SL_KIND_LABELS || sl_table_find(table, "label") < 0) {
        set_choice(self, table, find_nearest(self, table, point, reach));
        return;
    }
    self->awaits_label = true;
    self->clicked_x = (int64_t)floor(point.x + 0.5);
    self->clicked_y = (int64_t)floor(point.y + 0.5);
    sl_worker_probe(self->worker, self->clicked_x, self->clicked_y);
}

/* The pointer may move on before the worker answers a click, and the newest probe would win. */
void sl_document_probe(SlDocument *self, int64_t x, int64_t y)
{
    if (!self->awaits_label)
        sl_worker_probe(self->worker, x, y);
}

void sl_document_on_probe(const SlProbe *probe, void *data)
{
    SlDocument *self = data;
    self->probe = *probe;
    if (self->awaits_label && probe->x == self->clicked_x && probe->y == self->clicked_y) {
        self->awaits_label = false;
        choose_label(self, probe);
    }
    g_signal_emit_by_name(self, "probed");
}
