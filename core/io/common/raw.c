#include "core/io/common/raw.h"

#define WINDOW_BYTES ((int64_t)1 << 18)

/* Runs closer than this are fetched together: skipping the gap costs more than reading it. */
#define NEAR_BYTES 8192

typedef struct {
    SlFile *file;
    SlRawLayout layout;
    SlSourceClass class;
} Raw;

/* The bytes last read. */
typedef struct {
    char *bytes;
    SlSpan held;
    bool reads_ahead;
} Window;

int64_t sl_raw_end(const SlRawLayout *layout)
{
    int64_t size = (int64_t)sl_dtype_size(layout->storage.dtype);
    for (int axis = 0; axis < layout->axes.rank; axis++)
        size *= layout->axes.lengths[axis];
    return layout->offset + size;
}

/* Decodes `count` neighbouring samples from the array's sample `first` on. */
static bool read_run(const Raw *raw, Window *window, int64_t first, int64_t count, float *samples,
                     GError **error)
{
    int64_t size = (int64_t)sl_dtype_size(raw->layout.storage.dtype);
    for (int64_t done = 0; done < count;) {
        int64_t part = MIN(count - done, WINDOW_BYTES / size);
        int64_t offset = raw->layout.offset + (first + done) * size;
        if (offset + part * size > sl_span_end(window->held)) {
            int64_t ahead = MIN(WINDOW_BYTES, raw->file->size - offset);
            window->held = (SlSpan){offset, window->reads_ahead ? ahead : part * size};
            if (!sl_file_read(raw->file, offset, window->bytes, window->held.count, error))
                return false;
        }
        sl_decode(raw->layout.storage, window->bytes + (offset - window->held.start), 1, part,
                  samples + done);
        done += part;
    }
    return true;
}

static bool read_spans(const void *data, const SlSpan *spans, float *stored, GError **error)
{
    const Raw *raw = data;
    const SlAxes *axes = &raw->layout.axes;

    /* The axes after `cut` are taken whole, so each run is a span of `cut`. */
    int cut = axes->rank - 1;
    int64_t inner = 1;
    for (; cut > 0 && spans[cut].count == axes->lengths[cut]; cut--)
        inner *= axes->lengths[cut];
    int64_t run = spans[cut].count * inner;
    int64_t run_count = 1;
    for (int axis = 0; axis < cut; axis++)
        run_count *= spans[axis].count;

    int64_t gap =
        (axes->lengths[cut] * inner - run) * (int64_t)sl_dtype_size(raw->layout.storage.dtype);
    g_autofree char *bytes = g_malloc(WINDOW_BYTES);
    Window window = {.bytes = bytes, .reads_ahead = run_count > 1 && gap < NEAR_BYTES};
    for (int64_t index = 0; index < run_count; index++) {
        int64_t first = spans[cut].start * inner;
        int64_t stride = axes->lengths[cut] * inner;
        int64_t rest = index;
        for (int axis = cut - 1; axis >= 0; axis--) {
            first += (spans[axis].start + rest % spans[axis].count) * stride;
            rest /= spans[axis].count;
            stride *= axes->lengths[axis];
        }
        if (!read_run(raw, &window, first, run, stored + index * run, error))
            return false;
    }
    return true;
}

bool sl_raw_read_box(const SlFile *file, const SlRawLayout *layout, SlBox box, float *samples,
                     GError **error)
{
    const Raw raw = {.file = (SlFile *)file, .layout = *layout};
    return sl_file_check_unchanged(file, error) &&
           sl_axes_read(&layout->axes, box, read_spans, &raw, file->path, samples, error);
}

static bool read_raw(SlSource *source, SlBox box, float *samples, GError **error)
{
    const Raw *raw = source->state;
    return sl_raw_read_box(raw->file, &raw->layout, box, samples, error);
}

static bool read_residuals(SlSource *source, SlBox box, float *samples, GError **error)
{
    const Raw *raw = source->state;
    SlRawLayout layout = raw->layout;
    layout.storage.gives_residuals = true;
    return sl_raw_read_box(raw->file, &layout, box, samples, error);
}

static void free_raw(void *state)
{
    Raw *raw = state;
    sl_file_unref(raw->file);
    g_free(raw);
}

SlSource *sl_raw_open(const char *format, const SlFile *file, const SlRawLayout *layout,
                      GError **error)
{
    if (sl_raw_end(layout) > file->size) {
        sl_fail_truncated(file->path, error);
        return NULL;
    }
    Raw *raw = g_new(Raw, 1);
    *raw = (Raw){sl_file_ref(file), *layout, {format, read_raw, free_raw, read_residuals}};
    SlSource *source = sl_source_new(&raw->class, file->path, raw);
    source->dtype = layout->storage.dtype;
    source->info.shape = sl_axes_shape(&layout->axes);
    return source;
}
