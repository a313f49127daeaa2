#include "core/view/measurements.h"

#include "core/data/number.h"
#include "core/io/text/csv.h"

/* More could not be read at any zoom that shows them together. */
#define MAX_NUMBERS 20000

SlPixelSize sl_picture_pixel_size(const SlImageInfo *info)
{
    return info->kind == SL_KIND_SINOGRAM ? (SlPixelSize){0} : info->pixel_size;
}

/* The picture on the host. */
typedef struct {
    SlShape shape;
    int planes;          /* 0 for labels, which have no mean */
    const float *values; /* that many planes */
    const float *valid;  /* or NULL */
} Pixels;

/* `*copy` stays NULL if they are on the host already. */
static SlStatus bring_to_host(SlDevice *device, const float **words, int64_t count, float **copy)
{
    if (!*words || !device->is_cuda)
        return SL_OK;
    SL_TRY(SL_ALLOCATE(*copy, count));
    SL_TRY(sl_device_copy(device, *copy, *words, (size_t)count * sizeof **copy));
    *words = *copy;
    return SL_OK;
}

typedef struct {
    double weight, sums[3];
} Sum;

static void add_pixel(const Pixels *pixels, int64_t x, int64_t y, double weight, Sum *sum)
{
    SlShape shape = pixels->shape;
    int64_t at = y * shape.x + x;
    if (x < 0 || x >= shape.x || y < 0 || y >= shape.y || (pixels->valid && !pixels->valid[at]))
        return;
    for (int plane = 0; plane < pixels->planes; plane++)
        if (!isfinite(pixels->values[plane * shape.x * shape.y + at]))
            return;
    sum->weight += weight;
    for (int plane = 0; plane < pixels->planes; plane++)
        sum->sums[plane] += weight * pixels->values[plane * shape.x * shape.y + at];
}

static SlStatus add_region(const Pixels *pixels, const SlOutline *outline, Sum *sum)
{
    SlShape shape = pixels->shape;
    g_autoptr(SlSource) mask = sl_outline_source(outline, shape.x, shape.y);
    g_autofree float *row = NULL;
    SL_TRY(SL_ALLOCATE(row, shape.x));
    SlSpan rows = sl_outline_rows(outline, shape.y);
    for (int64_t y = rows.start; y < sl_span_end(rows); y++) {
        sl_source_read_values(mask, (SlBox){0, {0, 1}, {y, 1}}, row, NULL);
        for (int64_t x = 0; x < shape.x; x++)
            if (row[x] != 0)
                add_pixel(pixels, x, y, 1, sum);
    }
    return SL_OK;
}

/* Bilinear, at equal steps of at most a pixel from end to end, as the profile is. */
static void add_line(const Pixels *pixels, const double *from, const double *to, Sum *sum)
{
    double dx = to[0] - from[0], dy = to[1] - from[1];
    double steps = fmax(ceil(hypot(dx, dy)), 1), length = fmax(hypot(dx, dy), 1);
    /* Only the part that can lie on the image, whose points are within its diagonal of (0, 0). */
    double nearest = -(from[0] * dx + from[1] * dy) / (length * length) * steps;
    double reach = 2 * hypot((double)pixels->shape.x, (double)pixels->shape.y) + 4;
    int64_t last = (int64_t)fmin(nearest + reach, steps);
    for (int64_t i = (int64_t)fmax(nearest - reach, 0); i <= last; i++) {
        double x = from[0] + dx * (double)i / steps, y = from[1] + dy * (double)i / steps;
        for (int corner = 0; corner < 4; corner++) {
            double left = floor(x) + (corner & 1), top = floor(y) + (corner >> 1);
            add_pixel(pixels, (int64_t)left, (int64_t)top,
                      (1 - fabs(x - left)) * (1 - fabs(y - top)), sum);
        }
    }
}

static double place_of(int64_t own, int64_t in_view, int64_t length)
{
    return length == 1 ? NAN : (double)(own == SL_AUTO_INTEGER ? in_view : own);
}

static SlStatus measure(const SlScene *scene, const Pixels *pixels, const SlRecipe *recipe,
                        int note, SlMeasurements *measurements)
{
    const SlMark *mark = sl_recipe_mark(recipe, note);
    const SlContent *content = &scene->view.content;
    SlPixelSize size = measurements->pixel_size;
    g_auto(SlMarkShape) shape = {0};
    sl_mark_shape_parse(mark->shape, &shape, NULL);
    if (shape.kind == SL_MARK_ARROW || shape.kind == SL_MARK_TEXT)
        return SL_OK;
    bool is_in_view = sl_mark_is_in_view(mark, pixels->shape, content);
    Sum sum = {0};
    if (is_in_view && shape.outline)
        SL_TRY(add_region(pixels, shape.outline, &sum));
    else if (is_in_view && shape.kind == SL_MARK_RULER)
        add_line(pixels, shape.xy[0], shape.xy[1], &sum);
    double pixel_area = sl_pixel_size_is_known(size) ? size.x * size.y : 1;
    SlMeasurement row = {note,
                         shape.kind,
                         g_utf8_make_valid(mark->text, -1),
                         place_of(mark->z, content->z, pixels->shape.z),
                         place_of(mark->t, content->t, pixels->shape.t),
                         sl_mark_length(&shape, size),
                         sl_mark_angle(&shape, size),
                         is_in_view && shape.outline ? sum.weight * pixel_area : NAN,
                         {NAN, NAN, NAN}};
    for (int plane = 0; sum.weight > 0 && plane < pixels->planes; plane++)
        row.means[plane] = sum.sums[plane] / sum.weight;
    g_array_append_val(measurements->rows, row);
    return SL_OK;
}

static void clear_row(void *row)
{
    g_free(((SlMeasurement *)row)->name);
}

SlStatus sl_scene_measure(const SlScene *scene, const SlRecipe *recipe,
                          SlMeasurements *measurements)
{
    bool has_marks = sl_recipe_find_note(recipe, &sl_note_mark) >= 0;
    g_auto(SlScene) backdrop = {0};
    if (has_marks && scene->evaluation && sl_kind_holds_labels(scene->info.kind))
        backdrop = sl_scene_choose_backdrop(scene);
    if (backdrop.node)
        SL_TRY(sl_scene_load(&backdrop, scene->evaluation));
    const SlScene *picture = backdrop.node ? &backdrop : scene;
    SlShape shape = scene->info.shape;
    Pixels pixels = {shape,
                     sl_kind_holds_labels(picture->info.kind) ? 0 : sl_scene_plane_count(picture),
                     sl_scene_planes(picture), scene->valid.data};
    *measurements =
        (SlMeasurements){g_array_new(FALSE, FALSE, sizeof(SlMeasurement)), MAX(pixels.planes, 1),
                         sl_picture_pixel_size(&scene->info), g_intern_string(picture->info.unit)};
    g_array_set_clear_func(measurements->rows, clear_row);
    if (!has_marks)
        return SL_OK;
    g_autofree float *values = NULL, *valid = NULL;
    SL_TRY(bring_to_host(picture->block.device, &pixels.values,
                         measurements->planes * shape.x * shape.y, &values));
    SL_TRY(bring_to_host(scene->valid.device, &pixels.valid, shape.x * shape.y, &valid));
    for (int note = 0; note < sl_recipe_count_notes(recipe); note++) {
        const SlMark *mark = sl_recipe_mark(recipe, note);
        if (mark && sl_mark_fits(mark, shape, &scene->view.content))
            SL_TRY(measure(scene, &pixels, recipe, note, measurements));
    }
    return SL_OK;
}

void sl_measurements_clear(SlMeasurements *measurements)
{
    g_clear_pointer(&measurements->rows, g_array_unref);
}

char *sl_measurements_format_csv(const SlMeasurements *measurements)
{
    bool is_known = sl_pixel_size_is_known(measurements->pixel_size);
    GString *csv = g_string_new(NULL);
    g_string_printf(csv, "name,shape,z,t,length_%s,angle,area_%s,%s\r\n", is_known ? "um" : "px",
                    is_known ? "um2" : "px",
                    measurements->planes > 1 ? "mean_red,mean_green,mean_blue" : "mean");
    for (guint i = 0; i < measurements->rows->len; i++) {
        const SlMeasurement *row = &g_array_index(measurements->rows, SlMeasurement, i);
        const double cells[] = {row->z,    row->t,        row->length,   row->angle,
                                row->area, row->means[0], row->means[1], row->means[2]};
        sl_csv_append_text(csv, row->name);
        g_string_append_printf(csv, ",%s", sl_mark_kind_name(row->kind));
        for (size_t k = 0; k < G_N_ELEMENTS(cells) - 3 + measurements->planes; k++)
            g_string_append_printf(csv, ",%s",
                                   isnan(cells[k]) ? "" : sl_number_format(cells[k] + 0.0).text);
        g_string_append(csv, "\r\n");
    }
    return g_string_free(csv, FALSE);
}

/* `places` gives a label's index in `numbers` and `areas`, plus 1. */
static void add_run(GHashTable *places, GArray *numbers, GArray *areas, SlObjectNumber run,
                    double length)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, GUINT_TO_POINTER(run.label)));
    if (place == 0 && numbers->len == MAX_NUMBERS)
        return;
    if (place == 0) {
        place = g_array_append_val(numbers, run)->len;
        g_array_set_size(areas, place);
        g_hash_table_insert(places, GUINT_TO_POINTER(run.label), GUINT_TO_POINTER(place));
    }
    SlPoint *centroid = &g_array_index(numbers, SlObjectNumber, place - 1).at;
    double share = length / (g_array_index(areas, double, place - 1) += length);
    centroid->x += share * (run.at.x - centroid->x);
    centroid->y += share * (run.at.y - centroid->y);
}

SlStatus sl_scene_list_numbers(const SlScene *scene, GArray **numbers)
{
    *numbers = g_array_new(FALSE, FALSE, sizeof(SlObjectNumber));
    if (!scene->view.style.has_numbers || scene->info.kind != SL_KIND_LABELS ||
        sl_scene_is_volume(scene))
        return SL_OK;
    SlShape shape = scene->info.shape;
    const float *words = sl_scene_planes(scene);
    g_autofree float *copy = NULL;
    SL_TRY(bring_to_host(scene->block.device, &words, shape.x * shape.y, &copy));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) areas = g_array_new(FALSE, TRUE, sizeof(double));
    for (int64_t y = 0; y < shape.y; y++) {
        const uint32_t *row = (const uint32_t *)words + y * shape.x;
        for (int64_t start = 0, end; start < shape.x; start = end) {
            for (end = start + 1; end < shape.x && row[end] == row[start];)
                end++;
            SlObjectNumber run = {row[start], {(double)(start + end - 1) / 2, (double)y}};
            if (run.label != 0)
                add_run(places, *numbers, areas, run, (double)(end - start));
        }
    }
    return SL_OK;
}
