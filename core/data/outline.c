#include "core/data/outline.h"

#include "core/data/key.h"
#include "core/data/number.h"

#include <math.h>

#define MAX_NUMBERS 20000
#define FARTHEST 1e8

static const char *const prefixes[] = {"rect:", "ellipse:", "polygon:"};

static int find_shape(const char *text)
{
    for (int i = 0; i < (int)G_N_ELEMENTS(prefixes); i++)
        if (g_ascii_strncasecmp(text, prefixes[i], strlen(prefixes[i])) == 0)
            return i;
    return -1;
}

bool sl_outline_is_meant(const char *text)
{
    return find_shape(text) >= 0;
}

static size_t outline_size(int count)
{
    return sizeof(SlOutline) + count * sizeof(double);
}

SlOutline *sl_outline_parse(const char *text, GError **error)
{
    int shape = find_shape(text);
    g_auto(GStrv) words = g_strsplit_set(shape < 0 ? "" : text + strlen(prefixes[shape]), ",;", 0);
    int count = (int)MIN(g_strv_length(words), MAX_NUMBERS + 1);
    g_autofree SlOutline *outline = g_malloc0(outline_size(count));
    outline->shape = shape;
    outline->count = count;
    bool is_valid = shape == SL_OUTLINE_POLYGON ? count >= 6 && count % 2 == 0 : count == 4;
    for (int i = 0; is_valid && i < count; i++)
        is_valid =
            sl_number_parse(words[i], &outline->numbers[i]) && fabs(outline->numbers[i]) < FARTHEST;
    if (is_valid &&
        (shape == SL_OUTLINE_POLYGON || (outline->numbers[2] > 0 && outline->numbers[3] > 0)))
        return g_steal_pointer(&outline);
    sl_fail(error, SL_ERROR_USAGE,
            _("'%s' is not rect:X,Y,WIDTH,HEIGHT, ellipse:X,Y,RX,RY or polygon:X,Y,X,Y,X,Y..."),
            text);
    return NULL;
}

char *sl_outline_format(SlOutlineShape shape, const double *numbers, int count)
{
    GString *text = g_string_new(prefixes[shape]);
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, i > 0 ? ",%s" : "%s", sl_number_format(numbers[i]).text);
    return g_string_free(text, FALSE);
}

SlSpan sl_outline_rows(const SlOutline *outline, int64_t height)
{
    const double *numbers = outline->numbers;
    bool is_polygon = outline->shape == SL_OUTLINE_POLYGON;
    double top = numbers[1] - (outline->shape == SL_OUTLINE_ELLIPSE ? numbers[3] : 0);
    double bottom = numbers[1] + (is_polygon ? 0 : numbers[3]);
    for (int i = 1; is_polygon && i < outline->count; i += 2) {
        top = fmin(top, numbers[i]);
        bottom = fmax(bottom, numbers[i]);
    }
    top = CLAMP(floor(top), 0, (double)height);
    return (SlSpan){(int64_t)top, (int64_t)(CLAMP(floor(bottom) + 1, top, (double)height) - top)};
}

/* Flips the pixels from `x` on. */
static void cross_edge(float *row, int64_t width, double x)
{
    int64_t first = (int64_t)fmax(ceil(x), 0);
    if (first < width)
        row[first] = 1 - row[first];
}

/* Even-odd filling. Left and top edges are inside, and right and bottom ones outside. */
static void fill_polygon_row(const double *xy, int count, double y, float *row, int64_t width)
{
    for (int i = 0; i < count; i += 2) {
        const double *a = xy + i, *b = xy + (i + 2) % count;
        if ((a[1] <= y) != (b[1] <= y))
            cross_edge(row, width, a[0] + (y - a[1]) * (b[0] - a[0]) / (b[1] - a[1]));
    }
    for (int64_t x = 1; x < width; x++)
        row[x] = fabsf(row[x] - row[x - 1]);
}

static bool contains(const SlOutline *outline, double x, double y)
{
    const double *numbers = outline->numbers;
    x -= numbers[0];
    y -= numbers[1];
    if (outline->shape == SL_OUTLINE_RECT)
        return x >= -0.5 && y >= -0.5 && x < numbers[2] - 0.5 && y < numbers[3] - 0.5;
    double across = x * numbers[3], down = y * numbers[2], edge = numbers[2] * numbers[3];
    return across * across + down * down <= edge * edge;
}

static bool read_outline(SlSource *source, SlBox box, float *samples, G_GNUC_UNUSED GError **error)
{
    const SlOutline *outline = source->state;
    int64_t width = source->info.shape.x;
    for (int64_t y = box.y.start; y < sl_span_end(box.y); y++, samples += width) {
        bool is_polygon = outline->shape == SL_OUTLINE_POLYGON;
        for (int64_t x = 0; x < width; x++)
            samples[x] = !is_polygon && contains(outline, (double)x, (double)y) ? 1.0F : 0.0F;
        if (is_polygon)
            fill_polygon_row(outline->numbers, outline->count, (double)y, samples, width);
    }
    return true;
}

SlSource *sl_outline_source(const SlOutline *outline, int64_t width, int64_t height)
{
    static const SlSourceClass class = {"outline", read_outline, g_free, NULL};
    size_t size = outline_size(outline->count);
    SlSource *source = sl_source_new(&class, "mask", g_memdup2(outline, size));
    source->info =
        (SlImageInfo){.shape = {1, 1, 1, height, width}, .kind = SL_KIND_MASK, .white = 1};
    SlKey key =
        sl_key_mix(sl_key_mix((SlKey){0}, outline, size), &source->info.shape, sizeof(SlShape));
    memcpy(&source->serial, key.bytes, sizeof source->serial);
    return source;
}
