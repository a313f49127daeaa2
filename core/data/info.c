#include "core/data/info.h"

/* Keeps every byte count far inside 64 bits. */
#define MAX_SAMPLES 1e15

bool sl_shape_equal(SlShape a, SlShape b)
{
    return a.t == b.t && a.z == b.z && a.c == b.c && a.y == b.y && a.x == b.x;
}

bool sl_shape_check(SlShape shape, const char *subject, GError **error)
{
    if (shape.t < 1 || shape.z < 1 || shape.c < 1 || shape.y < 1 || shape.x < 1)
        return sl_fail(error, SL_ERROR_DATA, _("%s: the image has no pixels"), subject);
    if (shape.x > SL_MAX_SIDE || shape.y > SL_MAX_SIDE || shape.x * shape.y > SL_MAX_PLANE_PIXELS)
        return sl_fail(error, SL_ERROR_DATA,
                       _("%s: a plane of %lld x %lld pixels is too large (the limits are %lld "
                         "pixels and %lld a side)"),
                       subject, (long long)shape.y, (long long)shape.x,
                       (long long)SL_MAX_PLANE_PIXELS, (long long)SL_MAX_SIDE);
    if ((double)shape.t * (double)shape.z * (double)shape.c * (double)(shape.x * shape.y) >
        MAX_SAMPLES)
        return sl_fail(error, SL_ERROR_DATA, _("%s: the image has too many planes"), subject);
    return true;
}

int sl_shape_axes(SlShape shape, char letters[6], int64_t lengths[5])
{
    const int64_t all[] = {shape.t, shape.z, shape.c, shape.y, shape.x};
    int count = 0;
    for (int axis = 0; axis < 5; axis++) {
        if (all[axis] == 1)
            continue;
        letters[count] = "TZCYX"[axis];
        lengths[count++] = all[axis];
    }
    letters[count] = '\0';
    return count;
}

char *sl_shape_describe(SlShape shape)
{
    const int64_t outer[] = {shape.t, shape.z, shape.c};
    GString *text = g_string_new(NULL);
    for (int axis = 0; axis < 3; axis++)
        if (outer[axis] > 1)
            g_string_append_printf(text, "%lld x ", (long long)outer[axis]);
    g_string_append_printf(text, "%lld x %lld", (long long)shape.y, (long long)shape.x);
    return g_string_free(text, FALSE);
}

SlSpan sl_span_grow(SlSpan span, int64_t before, int64_t after, int64_t length)
{
    int64_t start = MAX(span.start - before, 0);
    return (SlSpan){start, MIN(sl_span_end(span) + after, length) - start};
}

static bool span_contains(SlSpan outer, SlSpan inner)
{
    return outer.start <= inner.start && sl_span_end(inner) <= sl_span_end(outer);
}

static bool span_overlaps(SlSpan a, SlSpan b)
{
    return a.start < sl_span_end(b) && b.start < sl_span_end(a);
}

static SlSpan span_union(SlSpan a, SlSpan b)
{
    int64_t start = MIN(a.start, b.start);
    return (SlSpan){start, MAX(sl_span_end(a), sl_span_end(b)) - start};
}

SlBox sl_box_whole(SlShape shape, int64_t t)
{
    return (SlBox){t, {0, shape.z}, {0, shape.y}};
}

SlBox sl_box_slice(SlShape shape, int64_t t, int64_t z)
{
    return (SlBox){t, {z, 1}, {0, shape.y}};
}

bool sl_box_contains(SlBox outer, SlBox inner)
{
    return outer.t == inner.t && span_contains(outer.z, inner.z) && span_contains(outer.y, inner.y);
}

bool sl_box_equal(SlBox a, SlBox b)
{
    return sl_box_contains(a, b) && sl_box_contains(b, a);
}

bool sl_box_overlaps(SlBox a, SlBox b)
{
    return a.t == b.t && span_overlaps(a.z, b.z) && span_overlaps(a.y, b.y);
}

SlBox sl_box_union(SlBox a, SlBox b)
{
    return (SlBox){a.t, span_union(a.z, b.z), span_union(a.y, b.y)};
}

int64_t sl_box_samples(SlBox box, SlShape shape)
{
    return box.z.count * shape.c * box.y.count * shape.x;
}

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {
    [SL_DTYPE_AUTO] = {"auto", 4},       [SL_DTYPE_BOOL] = {"bool", 1},
    [SL_DTYPE_UINT8] = {"uint8", 1},     [SL_DTYPE_INT8] = {"int8", 1},
    [SL_DTYPE_UINT16] = {"uint16", 2},   [SL_DTYPE_INT16] = {"int16", 2},
    [SL_DTYPE_UINT32] = {"uint32", 4},   [SL_DTYPE_INT32] = {"int32", 4},
    [SL_DTYPE_UINT64] = {"uint64", 8},   [SL_DTYPE_INT64] = {"int64", 8},
    [SL_DTYPE_FLOAT16] = {"float16", 2}, [SL_DTYPE_FLOAT32] = {"float32", 4},
    [SL_DTYPE_FLOAT64] = {"float64", 8},
};

const char *sl_dtype_name(SlDtype dtype)
{
    return dtypes[dtype].name;
}

size_t sl_dtype_size(SlDtype dtype)
{
    return dtypes[dtype].size;
}

const char *sl_kind_name(SlKind kind)
{
    static const char *const names[] = {
        [SL_KIND_INTENSITY] = "intensity", [SL_KIND_MASK] = "mask",
        [SL_KIND_LABELS] = "labels",       [SL_KIND_PROJECTIONS] = "projections",
        [SL_KIND_SINOGRAM] = "sinogram",   [SL_KIND_CLASSES] = "classes",
        [SL_KIND_VOLUME] = "volume",
    };
    return names[kind];
}
