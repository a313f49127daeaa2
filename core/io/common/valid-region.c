#include "core/io/common/valid-region.h"

#include "core/io/common/format.h"

#include <string.h>
#include <zstd.h>

#define SIGNATURE "slicelens-valid\n"
#define SAME_AS_BEFORE UINT32_MAX
#define COMPRESSION_LEVEL 1

typedef struct {
    char signature[sizeof SIGNATURE - 1];
    uint64_t size, planes;
} Header;

struct SlValidRegion {
    SlShape shape;
    char *subject;
    GMutex lock;
    GBytes **planes; /* NULL for one that is valid throughout */
    GBytes *newest;  /* equal neighbours share their bytes */
};

static int64_t count_planes(const SlValidRegion *region)
{
    return region->shape.t * region->shape.z;
}

static size_t plane_bytes(SlShape shape)
{
    return (size_t)(shape.y * sl_valid_row_words(shape.x)) * sizeof(uint32_t);
}

SlValidRegion *sl_valid_region_new(SlShape shape, const char *subject, GError **error)
{
    GBytes **planes = sl_try_allocate(shape.t * shape.z, sizeof(void *), subject, error);
    if (!planes)
        return NULL;
    memset((void *)planes, 0, (size_t)(shape.t * shape.z) * sizeof(void *));
    SlValidRegion *region = g_new0(SlValidRegion, 1);
    region->shape = shape;
    region->shape.c = 1;
    region->subject = g_strdup(subject);
    region->planes = planes;
    g_mutex_init(&region->lock);
    return region;
}

void sl_valid_region_free(SlValidRegion *region)
{
    if (!region)
        return;
    for (int64_t i = 0; i < count_planes(region); i++)
        g_bytes_unref(region->planes[i]);
    g_bytes_unref(region->newest);
    g_mutex_clear(&region->lock);
    g_free((void *)region->planes);
    g_free(region->subject);
    g_free(region);
}

static bool are_equal(GBytes *a, GBytes *b)
{
    return a == b || (a && b && g_bytes_equal(a, b));
}

static GBytes *share(GBytes *plane)
{
    return plane ? g_bytes_ref(plane) : NULL;
}

static void put(SlValidRegion *region, SlSpan slices, GBytes *plane)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&region->lock);
    if (!are_equal(plane, region->newest)) {
        g_bytes_unref(region->newest);
        region->newest = share(plane);
    }
    for (int64_t i = slices.start; i < sl_span_end(slices); i++) {
        g_bytes_unref(region->planes[i]);
        region->planes[i] = share(region->newest);
    }
}

static bool is_valid_throughout(SlShape shape, const uint32_t *bits)
{
    int64_t words = sl_valid_row_words(shape.x);
    uint32_t padding = shape.x % 32 ? UINT32_MAX << shape.x % 32 : 0, all = UINT32_MAX;
    for (int64_t y = 0; y < shape.y && all == UINT32_MAX; y++, bits += words) {
        for (int64_t word = 0; word < words - 1; word++)
            all &= bits[word];
        all &= bits[words - 1] | padding;
    }
    return all == UINT32_MAX;
}

bool sl_valid_region_set(SlValidRegion *region, SlSpan slices, const uint32_t *bits, GError **error)
{
    if (is_valid_throughout(region->shape, bits)) {
        put(region, slices, NULL);
        return true;
    }
    size_t size = plane_bytes(region->shape), room = ZSTD_compressBound(size);
    g_autofree void *packed = sl_try_allocate((int64_t)room, 1, region->subject, error);
    if (!packed)
        return false;
    size = ZSTD_compress(packed, room, bits, size, COMPRESSION_LEVEL);
    if (ZSTD_isError(size))
        return sl_fail(error, SL_ERROR_MEMORY, _("%s: not enough memory"), region->subject);
    g_autoptr(GBytes) plane = g_bytes_new_take(g_realloc(g_steal_pointer(&packed), size), size);
    put(region, slices, plane);
    return true;
}

void sl_valid_region_copy(SlValidRegion *to, int64_t to_slice, SlValidRegion *from,
                          int64_t from_slice)
{
    g_mutex_lock(&from->lock);
    g_autoptr(GBytes) plane = share(from->planes[from_slice % count_planes(from)]);
    g_mutex_unlock(&from->lock);
    put(to, (SlSpan){to_slice, 1}, plane);
}

static uint32_t stored_size(const SlValidRegion *region, int64_t index)
{
    GBytes *plane = region->planes[index];
    if (index > 0 && are_equal(plane, region->planes[index - 1]))
        return SAME_AS_BEFORE;
    return plane ? (uint32_t)g_bytes_get_size(plane) : 0;
}

bool sl_valid_region_encode(const SlValidRegion *region, GBytes **bytes, GError **error)
{
    Header header = {.planes = 1};
    memcpy(header.signature, SIGNATURE, sizeof header.signature);
    for (int64_t i = 0; i < count_planes(region); i++) {
        uint32_t size = stored_size(region, i);
        header.size += size == SAME_AS_BEFORE ? 0 : size;
        header.planes =
            i > 0 && size != SAME_AS_BEFORE ? (uint64_t)count_planes(region) : header.planes;
    }
    *bytes = NULL;
    if (header.size == 0)
        return true;
    size_t end = sizeof header + header.planes * sizeof(uint32_t);
    header.size += end;
    char *stored = sl_try_allocate((int64_t)header.size, 1, region->subject, error);
    if (!stored)
        return false;
    memcpy(stored, &header, sizeof header);
    for (int64_t i = 0; i < (int64_t)header.planes; i++) {
        uint32_t size = stored_size(region, i);
        memcpy(stored + sizeof header + i * sizeof size, &size, sizeof size);
        if (size == 0 || size == SAME_AS_BEFORE)
            continue;
        memcpy(stored + end, g_bytes_get_data(region->planes[i], NULL), size);
        end += size;
    }
    *bytes = g_bytes_new_take(stored, end);
    return true;
}

static bool fail_damaged(const char *subject, GError **error)
{
    return sl_fail(error, SL_ERROR_DATA, _("%s: its record of the valid pixels is damaged"),
                   subject);
}

static bool split_planes(SlValidRegion *region, GBytes *bytes)
{
    size_t total;
    const char *stored = g_bytes_get_data(bytes, &total);
    size_t start = sizeof(Header) + (size_t)count_planes(region) * sizeof(uint32_t);
    for (int64_t i = 0; i < count_planes(region); i++) {
        uint32_t size;
        memcpy(&size, stored + sizeof(Header) + i * sizeof size, sizeof size);
        if (size == SAME_AS_BEFORE && i > 0) {
            region->planes[i] = share(region->planes[i - 1]);
        } else if (size > 0) {
            if (size > total - start ||
                ZSTD_getFrameContentSize(stored + start, size) != plane_bytes(region->shape))
                return false;
            region->planes[i] = g_bytes_new_from_bytes(bytes, start, size);
            start += size;
        }
    }
    return true;
}

SlValidRegion *sl_valid_region_decode(GBytes *bytes, SlShape shape, const char *subject,
                                      GError **error)
{
    Header header = {0};
    size_t size = g_bytes_get_size(bytes);
    if (size >= sizeof header)
        memcpy(&header, g_bytes_get_data(bytes, NULL), sizeof header);
    if (header.planes == 1)
        shape.t = shape.z = 1;
    if (memcmp(header.signature, SIGNATURE, sizeof header.signature) != 0 || header.size != size ||
        header.planes != (uint64_t)(shape.t * shape.z) ||
        header.planes > (size - sizeof header) / sizeof(uint32_t)) {
        fail_damaged(subject, error);
        return NULL;
    }
    g_autoptr(SlValidRegion) region = sl_valid_region_new(shape, subject, error);
    return region && (split_planes(region, bytes) || fail_damaged(subject, error))
               ? g_steal_pointer(&region)
               : NULL;
}

bool sl_valid_region_add_part(SlValidRegion *whole, GBytes *bytes, SlSpan slices,
                              const char *subject, GError **error)
{
    SlShape own = whole->shape;
    own.z = slices.count;
    if (slices.count < 1 || slices.start < 0 || slices.start > whole->shape.z - slices.count)
        return fail_damaged(subject, error);
    g_autoptr(SlValidRegion) part = sl_valid_region_decode(bytes, own, subject, error);
    for (int64_t i = 0; part && i < own.t * own.z; i++)
        sl_valid_region_copy(whole, i / own.z * whole->shape.z + slices.start + i % own.z, part, i);
    return part != NULL;
}

static bool read_region(SlSource *source, SlBox box, float *samples, GError **error)
{
    const SlValidRegion *region = source->state;
    SlShape shape = region->shape;
    size_t size = plane_bytes(shape);
    g_autofree uint32_t *bits = sl_try_allocate((int64_t)size, 1, source->name, error);
    for (int64_t z = box.z.start; bits && z < sl_span_end(box.z); z++) {
        GBytes *plane = region->planes[box.t * shape.z + z];
        if (!plane)
            memset(bits, UINT8_MAX, size);
        else if (ZSTD_decompress(bits, size, g_bytes_get_data(plane, NULL),
                                 g_bytes_get_size(plane)) != size)
            return fail_damaged(source->name, error);
        for (int64_t y = box.y.start; y < sl_span_end(box.y); y++) {
            const uint32_t *row = bits + y * sl_valid_row_words(shape.x);
            for (int64_t x = 0; x < shape.x; x++)
                *samples++ = (float)(row[x >> 5] >> (x & 31) & 1);
        }
    }
    return bits != NULL;
}

bool sl_source_set_valid_region(SlSource *source, GBytes *bytes, GError **error)
{
    static const SlSourceClass class = {"valid", read_region, (GDestroyNotify)sl_valid_region_free,
                                        NULL};
    SlValidRegion *region = sl_valid_region_decode(bytes, source->info.shape, source->name, error);
    if (!region)
        return false;
    source->valid = sl_source_new(&class, source->name, region);
    source->valid->info.shape = region->shape;
    source->valid->dtype = SL_DTYPE_BOOL;
    return true;
}

bool sl_file_has_valid_region(const SlFile *file, int64_t offset)
{
    return sl_file_has_bytes(file, offset, SIGNATURE, (int)strlen(SIGNATURE));
}

bool sl_source_read_valid_region(SlSource *source, const SlFile *file, int64_t offset,
                                 GError **error)
{
    Header header;
    if (!sl_file_read(file, offset, &header, sizeof header, NULL) || header.size < sizeof header ||
        header.size > (uint64_t)(file->size - offset))
        return fail_damaged(source->name, error);
    void *stored = sl_try_allocate((int64_t)header.size, 1, source->name, error);
    if (!stored)
        return false;
    g_autoptr(GBytes) bytes = g_bytes_new_take(stored, header.size);
    return sl_file_read(file, offset, stored, (int64_t)header.size, error) &&
           sl_source_set_valid_region(source, bytes, error);
}
