#include "core/ops/measure/object-columns.h"

#include "core/ops/common/key-sort.h"
#include "core/ops/common/volume.h"
#include "core/ops/measure/convex-hull.h"

typedef enum {
    ALWAYS,
    IN_STACK,
    IN_PLANE,
    IN_SOLID,
    IN_SERIES,
    IF_TIMED,
} Condition;

/* Lengths, areas and sizes are given here as if the pixel size were known. */
#define LENGTH SL_UNIT_UM
#define AREA SL_UNIT_UM2
#define SIZE SL_UNIT_UM3

#define COLUMNS(C)                                                                                 \
    C(LABEL, BASIC, ALWAYS, "label", SL_CELL_INTEGER, .role = SL_COLUMN_LABEL)                     \
    C(X, BASIC, ALWAYS, "x", .unit = SL_UNIT_PIXELS, .role = SL_COLUMN_X)                          \
    C(Y, BASIC, ALWAYS, "y", .unit = SL_UNIT_PIXELS, .role = SL_COLUMN_Y)                          \
    C(SIZE, BASIC, ALWAYS, "size", .unit = SIZE)                                                   \
    C(DIAMETER, BASIC, ALWAYS, "diameter", .unit = LENGTH, .role = SL_COLUMN_DIAMETER)             \
    C(MEAN, BASIC, ALWAYS, "mean", .unit = SL_UNIT_VALUE)                                          \
    C(TOTAL, BASIC, ALWAYS, "total", .unit = SL_UNIT_VALUE)                                        \
    C(MIN, BASIC, ALWAYS, "min", .unit = SL_UNIT_VALUE)                                            \
    C(MAX, BASIC, ALWAYS, "max", .unit = SL_UNIT_VALUE)                                            \
    C(PIXELS, BASIC, ALWAYS, "pixels", SL_CELL_INTEGER, .unit = SL_UNIT_PIXEL_COUNT)               \
    C(Z, BASIC, IN_STACK, "z", .unit = SL_UNIT_PIXELS, .role = SL_COLUMN_Z)                        \
    C(T, BASIC, IN_SERIES, "t", SL_CELL_INTEGER, .role = SL_COLUMN_T)                              \
    C(STD, BASIC, ALWAYS, "std", .unit = SL_UNIT_VALUE)                                            \
    C(TIME, BASIC, IF_TIMED, "time", .unit = SL_UNIT_SECONDS)                                      \
    C(X_MIN, SHAPE, ALWAYS, "x_min", SL_CELL_INTEGER, .unit = SL_UNIT_PIXELS)                      \
    C(X_MAX, SHAPE, ALWAYS, "x_max", SL_CELL_INTEGER, .unit = SL_UNIT_PIXELS)                      \
    C(Y_MIN, SHAPE, ALWAYS, "y_min", SL_CELL_INTEGER, .unit = SL_UNIT_PIXELS)                      \
    C(Y_MAX, SHAPE, ALWAYS, "y_max", SL_CELL_INTEGER, .unit = SL_UNIT_PIXELS)                      \
    C(Z_MIN, SHAPE, IN_SOLID, "z_min", SL_CELL_INTEGER, .unit = SL_UNIT_PIXELS)                    \
    C(Z_MAX, SHAPE, IN_SOLID, "z_max", SL_CELL_INTEGER, .unit = SL_UNIT_PIXELS)                    \
    C(MAJOR, SHAPE, ALWAYS, "major", .unit = LENGTH)                                               \
    C(MIDDLE, SHAPE, IN_SOLID, "middle", .unit = LENGTH)                                           \
    C(MINOR, SHAPE, ALWAYS, "minor", .unit = LENGTH)                                               \
    C(ORIENTATION, SHAPE, ALWAYS, "orientation", .unit = SL_UNIT_DIRECTION)                        \
    C(ELEVATION, SHAPE, IN_SOLID, "elevation", .unit = SL_UNIT_DEGREES)                            \
    C(PERIMETER, SHAPE, IN_PLANE, "perimeter", .unit = LENGTH)                                     \
    C(CIRCULARITY, SHAPE, IN_PLANE, "circularity", .unit = SL_UNIT_NONE)                           \
    C(SURFACE, SHAPE, IN_SOLID, "surface", .unit = AREA)                                           \
    C(SPHERICITY, SHAPE, IN_SOLID, "sphericity", .unit = SL_UNIT_NONE)                             \
    C(SOLIDITY, HULL, ALWAYS, "solidity", .unit = SL_UNIT_NONE)                                    \
    C(FERET, HULL, ALWAYS, "feret", .unit = LENGTH)

#define INDEX(id, ...) COLUMN_##id,
enum {
    COLUMNS(INDEX) COLUMN_COUNT
};

#define DESCRIBE(id, detail, condition, ...) {SL_DETAIL_##detail, condition, {__VA_ARGS__}},
static const struct {
    SlObjectDetail detail;
    Condition condition;
    SlColumn column;
} columns[] = {COLUMNS(DESCRIBE)};

/* Those of the channels come before this one. */
#define AFTER_CHANNELS COLUMN_STD

static const SlImageInfo *intensity_of(const SlNode *node)
{
    return &sl_node_input(node, "intensity")->info;
}

static int64_t count_channels(const SlNode *node)
{
    return intensity_of(node)->shape.c > 1 ? intensity_of(node)->shape.c : 0;
}

/* That which gives the rows their time points. */
static const SlImageInfo *series_of(const SlNode *node)
{
    return node->info.shape.t > 1 ? &node->info : intensity_of(node);
}

static bool holds(const SlNode *node, Condition condition)
{
    bool is_stack = node->info.shape.z > 1, is_solid = is_stack && !node->info.has_flat_objects;
    bool is_series = series_of(node)->shape.t > 1;
    const bool answers[] = {
        [ALWAYS] = true,         [IN_STACK] = is_stack,
        [IN_PLANE] = !is_solid,  [IN_SOLID] = is_solid,
        [IN_SERIES] = is_series, [IF_TIMED] = is_series && series_of(node)->time_step > 0};
    return answers[condition];
}

SlObjectDetail sl_wanted_detail(const SlNode *node)
{
    for (int i = COLUMN_COUNT - 1; columns[i].detail > SL_DETAIL_BASIC; i--)
        if (sl_node_wants_column(node, columns[i].column.name))
            return columns[i].detail;
    return SL_DETAIL_BASIC;
}

static SlColumnUnit resolve_unit(const SlNode *node, SlColumnUnit unit)
{
    if (node->info.pixel_size.x > 0)
        return unit == SIZE && holds(node, IN_PLANE) ? AREA : unit;
    if (unit == AREA || unit == SIZE)
        return SL_UNIT_PIXEL_COUNT;
    return unit == LENGTH ? SL_UNIT_PIXELS : unit;
}

static bool has_traces(const SlNode *node)
{
    extern const SlOp sl_op_track;
    const SlNode *maker = node->input;
    while (maker->op && (maker->passes_image || maker->op->hooks.where_key))
        maker = maker->input;
    return holds(node, IN_SERIES) && (node->info.shape.t == 1 || maker->op == &sl_op_track);
}

SlStatus sl_begin_object_table(SlRun *run, SlObjectDetail detail)
{
    int64_t channels = count_channels(run->node);
    g_autofree SlColumn *all = NULL;
    g_autoptr(GString) deferred = g_string_new(NULL);
    int count = 0;
    SL_TRY(SL_ALLOCATE(all, COLUMN_COUNT + 2 * channels));
    for (int i = 0; i < COLUMN_COUNT; i++) {
        for (int k = 0; i == AFTER_CHANNELS && k < 2 * channels; k++) {
            g_autofree char *name = g_strdup_printf("%s_%d", k % 2 ? "total" : "mean", k / 2);
            all[count++] = (SlColumn){g_intern_string(name), .unit = SL_UNIT_VALUE};
        }
        if (!holds(run->node, columns[i].condition))
            continue;
        if (columns[i].detail > detail) {
            g_string_append_printf(deferred, "%s%s", deferred->len ? " " : "",
                                   columns[i].column.name);
            continue;
        }
        all[count] = columns[i].column;
        all[count++].unit = resolve_unit(run->node, columns[i].column.unit);
    }
    SlTable *table = sl_run_begin_table(run, all, count);
    table->value_unit = g_intern_string(intensity_of(run->node)->unit);
    table->has_traces = has_traces(run->node);
    table->deferred = deferred->len ? g_intern_string(deferred->str) : NULL;
    return SL_OK;
}

static void fill_basic(const SlObject *object, double voxel, bool is_solid, double *values)
{
    double count = values[COLUMN_PIXELS] = (double)object->count;
    double size = values[COLUMN_SIZE] = count * voxel;
    values[COLUMN_LABEL] = object->label;
    values[COLUMN_X] = object->x / count;
    values[COLUMN_Y] = object->y / count;
    values[COLUMN_Z] = object->z / count;
    values[COLUMN_DIAMETER] = is_solid ? cbrt(6 * size / G_PI) : sqrt(4 * size / G_PI);
    values[COLUMN_MEAN] = sl_object_mean(object);
    values[COLUMN_TOTAL] = object->total;
    values[COLUMN_MIN] = object->min;
    values[COLUMN_MAX] = object->max;
    values[COLUMN_STD] = object->count > object->not_finite
                             ? sqrt(object->squares / (double)(object->count - object->not_finite))
                             : NAN;
}

/* The boundary of an object of a few voxels may come out below that of a ball. */
static void fill_shape(const SlShapeScale *scale, const SlObject *object, const SlShapeSums *shape,
                       double *values)
{
    SlEllipsoid axes = sl_shape_ellipsoid(scale, object, shape);
    double boundary = sl_shape_boundary(scale, shape), diameter = values[COLUMN_DIAMETER];
    values[COLUMN_X_MIN] = ~(uint32_t)shape->bounds[SL_BOUND_LEFT];
    values[COLUMN_X_MAX] = (double)shape->bounds[SL_BOUND_RIGHT];
    values[COLUMN_Y_MIN] = ~(uint32_t)shape->bounds[SL_BOUND_TOP];
    values[COLUMN_Y_MAX] = (double)shape->bounds[SL_BOUND_BOTTOM];
    values[COLUMN_Z_MIN] = (double)object->first_z;
    values[COLUMN_Z_MAX] = (double)object->last_z;
    values[COLUMN_MAJOR] = axes.major;
    values[COLUMN_MIDDLE] = axes.middle;
    values[COLUMN_MINOR] = axes.minor;
    values[COLUMN_ORIENTATION] = axes.orientation;
    values[COLUMN_ELEVATION] = axes.elevation;
    values[COLUMN_PERIMETER] = values[COLUMN_SURFACE] = boundary;
    values[COLUMN_CIRCULARITY] = fmin(pow(G_PI * diameter / boundary, 2), 1);
    values[COLUMN_SPHERICITY] = fmin(G_PI * diameter * diameter / boundary, 1);
}

static uint32_t label_of(const void *corner, G_GNUC_UNUSED const void *data)
{
    return ((const SlCorner *)corner)->label;
}

static SlStatus find_hulls(SlRun *run, SlObjectAccumulator *objects, const SlShapeScale *scale,
                           SlHull **hulls)
{
    SlCorner *corners = objects->corners.items;
    SL_TRY(SL_ALLOCATE(*hulls, objects->list.count));
    SL_TRY(sl_sort_by_key(corners, objects->corners.count, sizeof *corners, label_of, NULL));
    return sl_find_hulls(run, scale, corners, objects->corners.count, *hulls);
}

SlStatus sl_add_object_rows(SlRun *run, SlObjectAccumulator *objects, const SlShapeScale *scale,
                            int64_t t)
{
    const SlNode *node = run->node;
    int64_t channels = count_channels(node);
    int present[COLUMN_COUNT], count = 0;
    for (int i = 0; i < COLUMN_COUNT; i++)
        if (columns[i].detail <= objects->detail && holds(node, columns[i].condition))
            present[count++] = i;
    g_autofree SlHull *hulls = NULL;
    if (objects->detail == SL_DETAIL_HULL)
        SL_TRY(find_hulls(run, objects, scale, &hulls));
    SlPixelSize size = sl_voxel_size(&node->info);
    bool is_solid = holds(node, IN_SOLID);
    double values[COLUMN_COUNT] =
        {[COLUMN_T] = (double)t, [COLUMN_TIME] = (double)t * series_of(node)->time_step},
           *cells;
    SL_TRY(sl_table_add_rows(run->findings->results.table, objects->list.count, &cells));
    for (int64_t row = 0; row < objects->list.count; row++) {
        const SlObject *object = &objects->list.items[row];
        fill_basic(object, size.x * size.y * (is_solid ? size.z : 1), is_solid, values);
        if (objects->detail >= SL_DETAIL_SHAPE)
            fill_shape(scale, object, &objects->shapes.items[row].sums, values);
        if (hulls) {
            values[COLUMN_SOLIDITY] = (double)object->count / hulls[row].voxels;
            values[COLUMN_FERET] = hulls[row].feret;
        }
        for (int i = 0; i < count; i++) {
            for (int64_t k = 1; present[i] == AFTER_CHANNELS && k <= channels; k++) {
                *cells++ = sl_object_mean(&objects[k].list.items[row]);
                *cells++ = objects[k].list.items[row].total;
            }
            *cells++ = values[present[i]];
        }
    }
    return SL_OK;
}
