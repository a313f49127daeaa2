#include "ui/gtk/document/row-choice.h"

#include "ui/gtk/document/signals.h"

#include <math.h>
#include <string.h>

struct _SlRowChoice {
    GObject parent_instance;
    SlModel *model;
    SlScheduler *scheduler;
    SlPointer *pointer;
    SlTable *chosen; /* a copy of the row, or NULL */
    double label;    /* of the chosen object, which may have no row; NaN if there is none */
};

G_DEFINE_FINAL_TYPE(SlRowChoice, sl_row_choice, G_TYPE_OBJECT)

/* Each is -1 where no column has that role. */
typedef struct {
    int label, x, y, z, t, radius, diameter;
    int ends; /* x0, which y0, x1 and y1 follow */
} Columns;

static Columns find_columns(const SlTable *table)
{
    return (Columns){
        .label = sl_table_find_role(table, SL_COLUMN_LABEL),
        .x = sl_table_find_role(table, SL_COLUMN_X),
        .y = sl_table_find_role(table, SL_COLUMN_Y),
        .z = sl_table_find_role(table, SL_COLUMN_Z),
        .t = sl_table_find_role(table, SL_COLUMN_T),
        .radius = sl_table_find_role(table, SL_COLUMN_RADIUS),
        .diameter = sl_table_find_role(table, SL_COLUMN_DIAMETER),
        .ends = sl_table_find_role(table, SL_COLUMN_X0),
    };
}

static const SlFrame *frame_of(SlRowChoice *self)
{
    return sl_scheduler_get_frame(self->scheduler);
}

/* Each time point has objects and labels of its own. */
static bool is_of_time_in_view(SlRowChoice *self, const double *cells, Columns columns)
{
    return columns.t < 0 || cells[columns.t] == (double)frame_of(self)->view.content.t;
}

/* A diameter is in the file's unit, and all else in pixels. */
static bool read_object(SlRowChoice *self, const double *cells, Columns columns, SlOverlay *object)
{
    *object = (SlOverlay){
        .z = columns.z >= 0 && isfinite(cells[columns.z]) ? llround(cells[columns.z]) : -1};
    if (!is_of_time_in_view(self, cells, columns))
        return false;
    if (columns.ends >= 0) {
        const double *ends = cells + columns.ends;
        *object =
            (SlOverlay){SL_OVERLAY_SEGMENT, false, object->z, ends[0], ends[1], ends[2] - ends[0],
                        ends[3] - ends[1]};
        return true;
    }
    if (columns.x < 0 || columns.y < 0)
        return false;
    double pixel = frame_of(self)->info.pixel_size.x > 0 ? frame_of(self)->info.pixel_size.x : 1;
    object->shape = SL_OVERLAY_CIRCLE;
    object->x = cells[columns.x];
    object->y = cells[columns.y];
    if (columns.radius >= 0)
        object->size = cells[columns.radius];
    else if (columns.diameter >= 0)
        object->size = cells[columns.diameter] / pixel / 2;
    return isfinite(object->x + object->y + object->size);
}

static const SlTable *table_in_view(SlRowChoice *self)
{
    const SlFindings *findings =
        sl_scheduler_get_findings(self->scheduler, sl_model_get_view(self->model).content.step);
    return findings ? findings->results.table : NULL;
}

static void choose(SlRowChoice *self, const SlTable *table, int64_t row, double label)
{
    g_clear_pointer(&self->chosen, sl_table_unref);
    if (row >= 0)
        self->chosen = sl_table_copy(table, row, 1);
    self->label = label;
    g_signal_emit_by_name(self, "row-chosen");
}

static void set_choice(SlRowChoice *self, const SlTable *table, int64_t row)
{
    int column = row >= 0 ? find_columns(table).label : -1;
    choose(self, table, row, column >= 0 ? sl_table_row(table, row)[column] : NAN);
}

static bool shows_volume(SlRowChoice *self)
{
    return frame_of(self) && frame_of(self)->view.volume.mode != SL_MODE_SLICE;
}

static void show_slice_of(SlRowChoice *self, const double *cells, Columns columns)
{
    SlView view = sl_model_get_view(self->model);
    SlContent before = view.content, *content = &view.content;
    const SlStepReport *report = sl_scheduler_get_report(self->scheduler, before.step);
    if (report && columns.z >= 0 && cells[columns.z] >= 0) {
        sl_content_choose_slice(content, llround(cells[columns.z]), report->shape.z);
        content->plane = SL_PLANE_XY;
    }
    if (columns.t >= 0)
        content->t = (int64_t)cells[columns.t];
    bool moves_crosshair = view.volume.mode == SL_MODE_ORTHO && columns.x >= 0 && columns.y >= 0 &&
                           columns.z >= 0 && cells[columns.x] >= 0 && cells[columns.y] >= 0 &&
                           cells[columns.z] >= 0;
    if (moves_crosshair)
        view.volume.crosshair =
            (SlVolumePoint){true, {cells[columns.x], cells[columns.y], cells[columns.z]}};
    if (moves_crosshair || content->z != before.z || content->depth != before.depth ||
        content->t != before.t || content->plane != before.plane)
        sl_model_set_view(self->model, view);
}

void sl_row_choice_set(SlRowChoice *self, const SlTable *table, int64_t row)
{
    if (row >= 0)
        show_slice_of(self, sl_table_row(table, row), find_columns(table));
    set_choice(self, table, row);
}

int64_t sl_row_choice_find(SlRowChoice *self, const SlTable *table)
{
    if (!self->chosen || !table || table->columns != self->chosen->columns)
        return -1;
    size_t bytes = (size_t)table->columns * sizeof(double);
    for (int64_t row = 0; row < table->rows; row++)
        if (memcmp(sl_table_row(table, row), sl_table_row(self->chosen, 0), bytes) == 0)
            return row;
    return -1;
}

/* The new frame may no longer have the row. */
static void on_frame_changed(SlRowChoice *self)
{
    if (sl_row_choice_find(self, table_in_view(self)) < 0)
        g_clear_pointer(&self->chosen, sl_table_unref);
}

bool sl_row_choice_get_object(SlRowChoice *self, SlOverlay *object)
{
    return self->chosen && sl_scheduler_shows_input_pixels(self->scheduler) &&
           read_object(self, sl_table_row(self->chosen, 0), find_columns(self->chosen), object);
}

bool sl_row_choice_get_ball(SlRowChoice *self, SlVector *center, double *radius)
{
    if (!self->chosen || !shows_volume(self))
        return false;
    const double *cells = sl_table_row(self->chosen, 0);
    Columns columns = find_columns(self->chosen);
    SlOverlay object;
    if (!read_object(self, cells, columns, &object) || object.shape != SL_OVERLAY_CIRCLE ||
        object.z < 0)
        return false;
    *center = (SlVector){object.x, object.y, cells[columns.z]};
    *radius = object.size;
    return true;
}

bool sl_row_choice_get_label(SlRowChoice *self, uint32_t *label)
{
    if (!frame_of(self) || !sl_kind_holds_labels(frame_of(self)->info.kind) ||
        !(self->label >= 0 && self->label <= UINT32_MAX))
        return false;
    *label = (uint32_t)self->label;
    return true;
}

/* An edit may number the objects anew. */
static void forget_label(SlRowChoice *self)
{
    self->label = NAN;
}

static double distance_to_edge(SlOverlay object, SlPoint point)
{
    double dx = point.x - object.x;
    double dy = point.y - object.y;
    if (object.shape == SL_OVERLAY_SEGMENT) {
        double square = fmax(object.size * object.size + object.height * object.height, 1);
        double share = CLAMP((dx * object.size + dy * object.height) / square, 0, 1);
        return hypot(dx - share * object.size, dy - share * object.height);
    }
    return fabs(hypot(dx, dy) - object.size);
}

/* Of the objects that hold the point or come within reach, the one with the nearest edge. */
static int64_t find_nearest(SlRowChoice *self, const SlTable *table, SlPoint point, double reach)
{
    Columns columns = find_columns(table);
    int64_t nearest = -1;
    double min_distance = INFINITY;
    for (int64_t row = 0; row < table->rows; row++) {
        SlOverlay object;
        if (!read_object(self, sl_table_row(table, row), columns, &object) ||
            (object.z >= 0 && object.z != frame_of(self)->view.content.z))
            continue;
        double distance = distance_to_edge(object, point);
        bool is_inside = object.shape == SL_OVERLAY_CIRCLE &&
                         hypot(point.x - object.x, point.y - object.y) < object.size;
        if ((is_inside || distance <= reach) && distance < min_distance) {
            nearest = row;
            min_distance = distance;
        }
    }
    return nearest;
}

static void on_picked(SlRowChoice *self, const SlProbe *probe)
{
    const SlTable *table = table_in_view(self);
    int column = table ? find_columns(table).label : -1;
    int64_t found = -1;
    for (int64_t row = 0; column >= 0 && probe->count > 0 && row < table->rows; row++) {
        const double *cells = sl_table_row(table, row);
        if (cells[column] == probe->values[0] &&
            is_of_time_in_view(self, cells, find_columns(table)))
            found = row;
    }
    choose(self, table, found, probe->count > 0 ? probe->values[0] : NAN);
}

void sl_row_choice_set_at(SlRowChoice *self, SlPoint point, double reach)
{
    const SlTable *table = table_in_view(self);
    if (shows_volume(self) && sl_kind_holds_labels(frame_of(self)->info.kind))
        sl_pointer_pick(self->pointer, (int64_t)floor(point.x + 0.5),
                        (int64_t)floor(point.y + 0.5));
    if (!table || !sl_scheduler_shows_input_pixels(self->scheduler))
        return;
    Columns columns = find_columns(table);
    if (!sl_kind_holds_labels(frame_of(self)->info.kind) || columns.label < 0 || columns.x < 0) {
        set_choice(self, table, find_nearest(self, table, point, reach));
        return;
    }
    sl_pointer_pick(self->pointer, (int64_t)floor(point.x + 0.5), (int64_t)floor(point.y + 0.5));
}

static void sl_row_choice_finalize(GObject *object)
{
    SlRowChoice *self = SL_ROW_CHOICE(object);
    g_clear_pointer(&self->chosen, sl_table_unref);
    g_object_unref(self->pointer);
    g_object_unref(self->scheduler);
    g_object_unref(self->model);
    G_OBJECT_CLASS(sl_row_choice_parent_class)->finalize(object);
}

static void sl_row_choice_class_init(SlRowChoiceClass *class)
{
    G_OBJECT_CLASS(class)->finalize = sl_row_choice_finalize;
    sl_signal_add(class, "row-chosen", 0, G_TYPE_NONE);
}

static void sl_row_choice_init(SlRowChoice *self)
{
    self->label = NAN;
}

SlRowChoice *sl_row_choice_new(SlModel *model, SlScheduler *scheduler, SlPointer *pointer)
{
    SlRowChoice *self = g_object_new(SL_TYPE_ROW_CHOICE, NULL);
    self->model = g_object_ref(model);
    self->scheduler = g_object_ref(scheduler);
    self->pointer = g_object_ref(pointer);
    sl_signal_listen(self, scheduler, "frame-changed", G_CALLBACK(on_frame_changed));
    sl_signal_listen(self, model, "recipe-changed", G_CALLBACK(forget_label));
    sl_signal_listen(self, pointer, "picked", G_CALLBACK(on_picked));
    return self;
}
