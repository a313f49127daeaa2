/* Coordinates are doubled, so all points are whole numbers and every test is exact. Voxel centres
 * are the even ones. A polygon comes from Andrew's monotone chain, and a solid from Quickhull. */
#include "core/ops/measure/convex-hull.h"

#include "core/io/common/parallel.h"

#define NONE (-1)
/* A thread takes objects with about so many corners at a time. */
#define BATCH_CORNERS 8192

typedef struct {
    int64_t at[3];
    int64_t next; /* in the list of those outside a face */
    int64_t face; /* the latest new face whose first vertex it is */
} Point;

typedef struct {
    int64_t vertices[3];  /* counter-clockwise from outside */
    int64_t neighbors[3]; /* across the edge that starts at each */
    int64_t normal[3], offset, outside;
    bool is_hidden;
} Face;

typedef struct {
    int64_t low, high;
} Row;

/* Kept from object to object. */
typedef struct {
    SL_LIST(Point) points;
    SL_LIST(Face) faces;
    SL_LIST(int64_t) visible, vertices;
    SL_LIST(Row) rows;
} Scratch;

static void clear_scratch(Scratch *self)
{
    sl_list_free(&self->points);
    sl_list_free(&self->faces);
    sl_list_free(&self->visible);
    sl_list_free(&self->vertices);
    sl_list_free(&self->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scratch, clear_scratch)

static int64_t floor_divide(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor != 0 && (value < 0) != (divisor < 0));
}

/* Twice the area of the triangle, as seen with these two axes. */
static int64_t turn(const Point *a, const Point *b, const Point *c, int u, int v)
{
    return (b->at[u] - a->at[u]) * (c->at[v] - a->at[v]) -
           (b->at[v] - a->at[v]) * (c->at[u] - a->at[u]);
}

static int compare_points(const void *first, const void *second)
{
    const int64_t *a = ((const Point *)first)->at, *b = ((const Point *)second)->at;
    int axis = a[0] == b[0];
    return (a[axis] > b[axis]) - (a[axis] < b[axis]);
}

static SlStatus wrap_polygon(Scratch *self, double *pixels)
{
    Point *points = self->points.items;
    int64_t count = self->points.count, length = 0, inside = 0;
    qsort(points, (size_t)count, sizeof *points, compare_points);
    SL_TRY(SL_LIST_RESIZE(&self->vertices, 2 * count));
    int64_t *chain = self->vertices.items;
    for (int64_t i = 0, kept = 1; i < 2 * count - 1; i++) {
        int64_t next = i < count ? i : 2 * count - 2 - i;
        kept = i == count ? length : kept;
        while (length > kept && turn(&points[chain[length - 2]], &points[chain[length - 1]],
                                     &points[next], 0, 1) <= 0)
            length--;
        chain[length++] = next;
    }
    self->vertices.count = length - 1;
    /* Each row meets one rising edge, on the right, and one falling edge. */
    for (int64_t i = 0; i + 1 < length; i++) {
        const int64_t *a = points[chain[i]].at, *b = points[chain[i + 1]].at;
        int64_t rise = b[1] - a[1], low = MIN(a[1], b[1]);
        for (int64_t y = low + (low & 1); y < MAX(a[1], b[1]); y += 2)
            inside += floor_divide(a[0] * rise + (y - a[1]) * (b[0] - a[0]), 2 * llabs(rise)) +
                      (rise > 0);
    }
    *pixels = (double)inside;
    return SL_OK;
}

static int64_t height_above(const Face *face, const Point *point)
{
    return face->normal[0] * point->at[0] + face->normal[1] * point->at[1] +
           face->normal[2] * point->at[2] - face->offset;
}

static SlStatus add_face(Scratch *self, Face face)
{
    const Point *points = self->points.items, *first = &points[face.vertices[0]];
    for (int i = 0; i < 3; i++)
        face.normal[i] = turn(first, &points[face.vertices[1]], &points[face.vertices[2]],
                              (i + 1) % 3, (i + 2) % 3);
    face.offset = height_above(&face, first);
    face.outside = NONE;
    return SL_LIST_ADD(&self->faces, face);
}

/* To the first face from `first` on that it lies outside of. */
static void assign_point(Scratch *self, int64_t index, int64_t first)
{
    Point *point = &self->points.items[index];
    for (int64_t i = first; i < self->faces.count; i++)
        if (height_above(&self->faces.items[i], point) > 0) {
            point->next = self->faces.items[i].outside;
            self->faces.items[i].outside = index;
            return;
        }
}

/* Hides the faces that see the apex, from `start` on, and joins their rim to it. */
static SlStatus raise_cone(Scratch *self, int64_t start, int64_t apex)
{
    self->visible.count = 0;
    self->faces.items[start].is_hidden = true;
    SL_TRY(SL_LIST_ADD(&self->visible, start));
    for (int64_t i = 0; i < 3 * self->visible.count; i++) {
        int64_t own = self->visible.items[i / 3], edge = i % 3;
        const Face *face = &self->faces.items[own];
        int64_t across = face->neighbors[edge];
        int64_t from = face->vertices[edge], to = face->vertices[(edge + 1) % 3];
        Face *other = &self->faces.items[across];
        if (other->is_hidden)
            continue;
        if (height_above(other, &self->points.items[apex]) > 0) {
            other->is_hidden = true;
            SL_TRY(SL_LIST_ADD(&self->visible, across));
            continue;
        }
        for (int k = 0; k < 3; k++)
            if (other->vertices[k] == to)
                other->neighbors[k] = self->faces.count;
        self->points.items[from].face = self->faces.count;
        SL_TRY(add_face(self, (Face){{from, to, apex}, .neighbors = {across}}));
    }
    return SL_OK;
}

static SlStatus grow_face(Scratch *self, int64_t index)
{
    const Point *points = self->points.items;
    const Face *face = &self->faces.items[index];
    int64_t apex = face->outside, first = self->faces.count;
    for (int64_t i = apex; i != NONE; i = points[i].next)
        apex = height_above(face, &points[i]) > height_above(face, &points[apex]) ? i : apex;
    SL_TRY(raise_cone(self, index, apex));
    Face *faces = self->faces.items;
    for (int64_t i = first; i < self->faces.count; i++) {
        faces[i].neighbors[1] = points[faces[i].vertices[1]].face;
        faces[faces[i].neighbors[1]].neighbors[2] = i;
    }
    for (int64_t i = 0; i < self->visible.count; i++)
        for (int64_t point = faces[self->visible.items[i]].outside, next; point != NONE;
             point = next) {
            next = points[point].next;
            assign_point(self, point, first);
        }
    return SL_OK;
}

/* Ends the rows along x that pass through the face. Row (y, z) is at (z - low z) pitch + y - low y,
 * in voxels. */
static void cut_rows(Scratch *self, const Face *face, const int64_t low[3], int64_t pitch)
{
    const Point *a = &self->points.items[face->vertices[0]],
                *b = &self->points.items[face->vertices[1]],
                *c = &self->points.items[face->vertices[2]];
    int64_t first[3], last[3], sign = face->normal[0] > 0 ? 1 : -1;
    for (int i = 1; i < 3; i++) {
        first[i] = floor_divide(MIN(MIN(a->at[i], b->at[i]), c->at[i]) + 1, 2);
        last[i] = floor_divide(MAX(MAX(a->at[i], b->at[i]), c->at[i]), 2);
    }
    for (int64_t z = first[2]; z <= last[2]; z++)
        for (int64_t y = first[1]; y <= last[1]; y++) {
            Point on = {.at = {0, 2 * y, 2 * z}};
            if (sign * turn(a, b, &on, 1, 2) < 0 || sign * turn(b, c, &on, 1, 2) < 0 ||
                sign * turn(c, a, &on, 1, 2) < 0)
                continue;
            int64_t reach = floor_divide(-height_above(face, &on), 2 * sign * face->normal[0]);
            Row *row = &self->rows.items[(z - low[2]) * pitch + y - low[1]];
            if (sign > 0)
                row->high = reach + 1;
            else
                row->low = -reach;
        }
}

static SlStatus count_voxels(Scratch *self, double *voxels)
{
    int64_t low[3] = {0}, high[3] = {0};
    for (int64_t i = 0; i < self->vertices.count; i++)
        for (int axis = 1; axis < 3; axis++) {
            int64_t at = self->points.items[self->vertices.items[i]].at[axis] / 2;
            low[axis] = MIN(low[axis], at);
            high[axis] = MAX(high[axis], at);
        }
    int64_t pitch = high[1] - low[1] + 1;
    SL_TRY(SL_LIST_RESIZE(&self->rows, pitch * (high[2] - low[2] + 1)));
    memset(self->rows.items, 0, (size_t)self->rows.count * sizeof(Row));
    for (int64_t i = 0; i < self->faces.count; i++)
        if (!self->faces.items[i].is_hidden && self->faces.items[i].normal[0] != 0)
            cut_rows(self, &self->faces.items[i], low, pitch);
    *voxels = 0;
    for (int64_t i = 0; i < self->rows.count; i++)
        *voxels += (double)(self->rows.items[i].high - self->rows.items[i].low);
    return SL_OK;
}

static SlStatus wrap_solid(Scratch *self, double *voxels)
{
    /* The first voxel's points to -x, x, y and z. */
    static const Face tetrahedron[] = {{{0, 3, 1}, .neighbors = {3, 2, 1}},
                                       {{0, 1, 5}, .neighbors = {0, 2, 3}},
                                       {{1, 3, 5}, .neighbors = {0, 3, 1}},
                                       {{3, 0, 5}, .neighbors = {0, 1, 2}}};
    self->faces.count = self->vertices.count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(tetrahedron); i++)
        SL_TRY(add_face(self, tetrahedron[i]));
    for (int64_t i = 0; i < self->points.count; i++)
        assign_point(self, i, 0);
    for (int64_t i = 0; i < self->faces.count; i++)
        if (!self->faces.items[i].is_hidden && self->faces.items[i].outside != NONE)
            SL_TRY(grow_face(self, i));
    for (int64_t i = 0; i < 3 * self->faces.count; i++) {
        int64_t vertex = self->faces.items[i / 3].vertices[i % 3];
        if (self->faces.items[i / 3].is_hidden || self->points.items[vertex].face == INT64_MAX)
            continue;
        self->points.items[vertex].face = INT64_MAX;
        SL_TRY(SL_LIST_ADD(&self->vertices, vertex));
    }
    return count_voxels(self, voxels);
}

static double greatest_distance(const Scratch *self, const double spacing[3])
{
    double greatest = 0;
    for (int64_t i = 0; i < self->vertices.count; i++) {
        const int64_t *a = self->points.items[self->vertices.items[i]].at;
        for (int64_t j = 0; j < i; j++) {
            const int64_t *b = self->points.items[self->vertices.items[j]].at;
            double x = (double)(a[0] - b[0]) * spacing[0], y = (double)(a[1] - b[1]) * spacing[1],
                   z = (double)(a[2] - b[2]) * spacing[2];
            greatest = MAX(greatest, x * x + y * y + z * z);
        }
    }
    return sqrt(greatest) / 2;
}

static SlStatus find_hull(Scratch *self, const SlShapeScale *scale, const SlCorner *corners,
                          int64_t count, SlHull *hull)
{
    int sides = scale->is_solid ? 6 : 4;
    SL_TRY(SL_LIST_RESIZE(&self->points, sides * count));
    g_assert(self->points.items); /* an object has a corner */
    for (int64_t i = 0; i < sides * count; i++) {
        SlCorner corner = corners[i / sides];
        Point *point = &self->points.items[i];
        *point = (Point){.at = {2 * (int64_t)(corner.x - corners->x),
                                2 * (int64_t)(corner.y - corners->y),
                                scale->is_solid ? 2 * (int64_t)(corner.z - corners->z) : 0}};
        point->at[i % sides / 2] += i % 2 ? 1 : -1;
    }
    SL_TRY((scale->is_solid ? wrap_solid : wrap_polygon)(self, &hull->voxels));
    hull->feret = greatest_distance(self, scale->spacing);
    return SL_OK;
}

typedef struct {
    int64_t first_corner, first_hull;
    SlStatus status;
} Batch;

typedef struct {
    const SlDevice *device;
    const SlShapeScale *scale;
    const SlCorner *corners;
    Batch *batches; /* and one more for the end */
    SlHull *hulls;
} Work;

static bool wrap_batch(const void *data, int64_t index, G_GNUC_UNUSED GError **error)
{
    const Work *work = data;
    Batch *batch = &work->batches[index];
    g_auto(Scratch) scratch = {0};
    SlHull *hull = work->hulls + batch->first_hull;
    int64_t start = batch->first_corner, stop = batch[1].first_corner;
    batch->status = sl_device_is_cancelled(work->device) ? SL_CANCELLED : SL_OK;
    for (int64_t end = start; start < stop && batch->status == SL_OK; start = end) {
        while (end < stop && work->corners[end].label == work->corners[start].label)
            end++;
        batch->status =
            find_hull(&scratch, work->scale, work->corners + start, end - start, hull++);
    }
    return true;
}

SlStatus sl_find_hulls(SlRun *run, const SlShapeScale *scale, const SlCorner *corners,
                       int64_t count, SlHull *hulls)
{
    SL_LOCAL SL_LIST(Batch) batches = {0};
    for (int64_t i = 0, objects = 0, full = 0; i < count; i++) {
        if (i > 0 && corners[i].label == corners[i - 1].label)
            continue;
        if (i >= full) {
            SL_TRY(SL_LIST_ADD(&batches, (Batch){i, objects, SL_OK}));
            full = i + BATCH_CORNERS;
        }
        objects++;
    }
    SL_TRY(SL_LIST_ADD(&batches, (Batch){count, 0, SL_OK}));
    sl_run_tasks(batches.count - 1, wrap_batch,
                 &(Work){sl_run_host(run), scale, corners, batches.items, hulls}, NULL);
    for (int64_t i = 0; i < batches.count; i++)
        SL_TRY(batches.items[i].status);
    return SL_OK;
}
