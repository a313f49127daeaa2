#include "core/data/strokes.h"

#include "core/data/number.h"

#include <math.h>
#include <string.h>

#define PREFIX "strokes:"
#define FARTHEST 1e8
/* Half of a pixel's diagonal. */
#define MIN_RADIUS 0.7072

enum {
    CLASS,
    RADIUS,
    SLICE,
    TIME,
    FIRST_POINT
};

bool sl_strokes_are_meant(const char *text)
{
    return g_ascii_strncasecmp(text, PREFIX, strlen(PREFIX)) == 0;
}

static void clear_stroke(void *stroke)
{
    g_free(((SlStroke *)stroke)->xy);
}

static bool is_index(double number)
{
    return number >= 0 && number == floor(number);
}

static bool parse_stroke(const char *text, SlStroke *stroke)
{
    g_auto(GStrv) words = g_strsplit(text, ",", 0);
    int count = (int)g_strv_length(words);
    if (count <= FIRST_POINT || count % 2 != 0)
        return false;
    g_autofree double *numbers = g_new(double, count);
    for (int i = 0; i < count; i++)
        if (!sl_number_parse(words[i], &numbers[i]) || fabs(numbers[i]) >= FARTHEST)
            return false;
    if (!is_index(numbers[CLASS]) || numbers[CLASS] > SL_MAX_CLASS_NUMBER || numbers[RADIUS] <= 0 ||
        !is_index(numbers[SLICE]) || !is_index(numbers[TIME]))
        return false;
    *stroke = (SlStroke){(int)numbers[CLASS],
                         numbers[RADIUS],
                         (int64_t)numbers[SLICE],
                         (int64_t)numbers[TIME],
                         (count - FIRST_POINT) / 2,
                         g_memdup2(numbers + FIRST_POINT, (count - FIRST_POINT) * sizeof(double))};
    return true;
}

GArray *sl_strokes_parse(const char *text, GError **error)
{
    g_autoptr(GArray) strokes = g_array_new(FALSE, FALSE, sizeof(SlStroke));
    g_array_set_clear_func(strokes, clear_stroke);
    g_auto(GStrv) parts =
        g_strsplit(sl_strokes_are_meant(text) ? text + strlen(PREFIX) : text, ";", 0);
    for (int i = 0; parts[i]; i++) {
        SlStroke stroke;
        if (!*g_strstrip(parts[i]))
            continue;
        if (!parse_stroke(parts[i], &stroke)) {
            sl_fail(error, SL_ERROR_USAGE,
                    _("stroke %d is not CLASS,RADIUS,Z,T,X,Y,X,Y... with a class from 0 to %d"),
                    i + 1, SL_MAX_CLASS_NUMBER);
            return NULL;
        }
        g_array_append_val(strokes, stroke);
    }
    return g_steal_pointer(&strokes);
}

void sl_strokes_append(GString *text, const SlStroke *stroke)
{
    g_string_append_printf(text, "%s%d,%s,%lld,%lld", text->len > 0 ? ";" : PREFIX, stroke->number,
                           sl_number_format(stroke->radius).text, (long long)stroke->z,
                           (long long)stroke->t);
    for (int i = 0; i < 2 * stroke->points; i++)
        g_string_append_printf(text, ",%s", sl_number_format(stroke->xy[i]).text);
}

/* The pixels of `within` whose centres lie between two positions that are widened by the brush. */
static SlSpan cover(const SlStroke *stroke, double a, double b, SlSpan within)
{
    double radius = fmax(stroke->radius, MIN_RADIUS);
    double start = fmax(ceil(fmin(a, b) - radius), (double)within.start);
    double end = fmin(floor(fmax(a, b) + radius) + 1, (double)sl_span_end(within));
    return (SlSpan){(int64_t)start, (int64_t)fmax(end - start, 0)};
}

SlSpan sl_stroke_rows(const SlStroke *stroke, int64_t height)
{
    double top = INFINITY, bottom = -INFINITY;
    for (int i = 1; i < 2 * stroke->points; i += 2) {
        top = fmin(top, stroke->xy[i]);
        bottom = fmax(bottom, stroke->xy[i]);
    }
    return cover(stroke, top, bottom, (SlSpan){0, height});
}

void sl_stroke_paint(const SlStroke *stroke, int64_t width, SlSpan rows, uint8_t *pixels)
{
    double limit = pow(fmax(stroke->radius, MIN_RADIUS), 2);
    for (ptrdiff_t i = 0; i < MAX(stroke->points - 1, 1); i++) {
        const double *from = stroke->xy + 2 * i, *to = stroke->points > 1 ? from + 2 : from;
        double dx = to[0] - from[0], dy = to[1] - from[1];
        double inverse = 1 / fmax(dx * dx + dy * dy, 1e-12);
        SlSpan down = cover(stroke, from[1], to[1], rows);
        SlSpan across = cover(stroke, from[0], to[0], (SlSpan){0, width});
        for (int64_t y = down.start; y < sl_span_end(down); y++) {
            for (int64_t x = across.start; x < sl_span_end(across); x++) {
                double u = (double)x - from[0], v = (double)y - from[1];
                double share = CLAMP((u * dx + v * dy) * inverse, 0, 1);
                u -= share * dx;
                v -= share * dy;
                if (u * u + v * v <= limit)
                    pixels[(y - rows.start) * width + x] = (uint8_t)stroke->number;
            }
        }
    }
}
