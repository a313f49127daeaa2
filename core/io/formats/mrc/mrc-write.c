/* MRC2014 output. Time points make a stack of volumes, and a scan's angles an extension in Agard's
 * layout, which IMOD reads. */
#include "core/io/common/meaning.h"
#include "core/io/common/sink.h"
#include "core/io/formats/mrc/mrc.h"

#include <string.h>

#define HEADER_VERSION 20141
#define MODE_FLOAT 2
#define MODE_UNSIGNED 6
#define ANGSTROMS_PER_MICROMETRE 1e4

typedef struct {
    SlMrcHeader header;
    uint16_t *widened; /* a slice of bytes, whose sign the format's readers disagree on */
    float *row;
    /* Of the finite values. The sums are of their distances from the first. */
    double origin, low, high, sum, squares;
    int64_t count;
} Mrc;

static void put_word(Mrc *mrc, int index, int64_t value)
{
    memcpy(mrc->header.words[index], &(int32_t){(int32_t)value}, 4);
}

static void put_real(Mrc *mrc, int index, double value)
{
    memcpy(mrc->header.words[index], &(float){(float)value}, 4);
}

/* Labels are ASCII, and none in use may be blank. A text that does not fit is left out. */
static void put_labels(Mrc *mrc, const SlSink *sink)
{
    SlImageInfo info = sink->info;
    info.angles = NULL;
    g_autofree char *meaning = sl_meaning_format(&info);
    g_autofree char *text = g_uri_escape_string(meaning, "[]=;/\n", false);
    char *labels = mrc->header.labels;
    size_t length = strlen(g_strdelimit(text, "\n", '|'));
    if (length > sizeof mrc->header.labels - SL_MRC_LABEL_SIZE)
        length = 0;
    memset(labels, ' ', sizeof mrc->header.labels);
    memcpy(labels, SL_MRC_OWN_LABEL, sizeof SL_MRC_OWN_LABEL - 1);
    memcpy(labels + SL_MRC_LABEL_SIZE, text, length);
    put_word(mrc, SL_MRC_LABEL_COUNT,
             1 + (int64_t)(length + SL_MRC_LABEL_SIZE - 1) / SL_MRC_LABEL_SIZE);
}

static void describe(Mrc *mrc, const SlSink *sink, int64_t tilts)
{
    SlShape shape = sink->info.shape;
    SlPixelSize size = sink->info.pixel_size;
    bool is_volume = shape.t > 1 || (shape.z > 1 && sink->info.kind != SL_KIND_PROJECTIONS);
    const int64_t lengths[] = {shape.x, shape.y, shape.z * shape.t};
    const int64_t intervals[] = {shape.x, shape.y, is_volume ? shape.z : 1};
    const double steps[] = {size.x, size.y, size.z};
    for (int axis = 0; axis < 3; axis++) {
        put_word(mrc, SL_MRC_LENGTHS + axis, lengths[axis]);
        put_word(mrc, SL_MRC_INTERVALS + axis, intervals[axis]);
        put_real(mrc, SL_MRC_CELL + axis,
                 (double)intervals[axis] * steps[axis] * ANGSTROMS_PER_MICROMETRE);
        put_real(mrc, SL_MRC_CELL + 3 + axis, 90);
        put_word(mrc, SL_MRC_AXES + axis, axis + 1);
    }
    put_word(mrc, SL_MRC_MODE, sink->dtype == SL_DTYPE_FLOAT32 ? MODE_FLOAT : MODE_UNSIGNED);
    put_word(mrc, SL_MRC_SPACE_GROUP, is_volume + (shape.t > 1 ? SL_MRC_VOLUME_STACK : 0));
    put_word(mrc, SL_MRC_VERSION, HEADER_VERSION);
    memcpy(mrc->header.words[SL_MRC_SIGNATURE], (char[]){'M', 'A', 'P', ' '}, 4);
    memcpy(mrc->header.words[SL_MRC_MACHINE], (char[]){'D', 'D'}, 2);
    if (tilts > 0) {
        put_word(mrc, SL_MRC_EXTENSION_SIZE, 4 * tilts);
        memcpy(mrc->header.words[SL_MRC_EXTENSION_TYPE], (char[]){'A', 'G', 'A', 'R'}, 4);
        put_word(mrc, SL_MRC_RECORD, 1 << 16); /* no integer and one float */
    }
    put_labels(mrc, sink);
}

static bool begin(SlSink *sink, GError **error)
{
    const SlImageInfo *info = &sink->info;
    const char *path = sl_output_path(sink->output);
    if (info->shape.c > 1)
        return sl_fail(error, SL_ERROR_USAGE,
                       _("%s: an MRC file holds one channel; choose one with the step channel"),
                       path);
    if (info->shape.z * info->shape.t > INT32_MAX)
        return sl_fail(error, SL_ERROR_DATA, _("%s: too many slices for this format"), path);
    Mrc *mrc = sink->state = g_new0(Mrc, 1);
    sink->dtype = sink->dtype == SL_DTYPE_UINT32 ? SL_DTYPE_FLOAT32 : sink->dtype;
    mrc->row = sl_try_allocate(info->shape.x, sizeof *mrc->row, path, error);
    if (mrc->row && sink->dtype == SL_DTYPE_UINT8)
        mrc->widened =
            sl_try_allocate(info->shape.y * info->shape.x, sizeof *mrc->widened, path, error);
    if (!mrc->row || (sink->dtype == SL_DTYPE_UINT8 && !mrc->widened))
        return false;
    int64_t tilts =
        info->kind == SL_KIND_PROJECTIONS && info->angles && info->shape.t == 1 ? info->shape.z : 0;
    describe(mrc, sink, tilts);
    bool done = sl_output_write(sink->output, &mrc->header, SL_MRC_HEADER_SIZE, error);
    for (int64_t i = 0; done && i < tilts; i++)
        done =
            sl_output_write(sink->output, &(float){(float)info->angles[i]}, sizeof(float), error);
    return done;
}

static void add_to_statistics(Mrc *mrc, const float *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(values[i]))
            continue;
        if (mrc->count++ == 0)
            mrc->origin = mrc->low = mrc->high = values[i];
        double offset = values[i] - mrc->origin;
        mrc->low = MIN(mrc->low, values[i]);
        mrc->high = MAX(mrc->high, values[i]);
        mrc->sum += offset;
        mrc->squares += offset * offset;
    }
}

static bool write_slice(SlSink *sink, G_GNUC_UNUSED int64_t index, const void *stored,
                        GError **error)
{
    Mrc *mrc = sink->state;
    SlShape shape = sink->info.shape;
    size_t width = sl_dtype_size(sink->dtype), count = (size_t)(shape.y * shape.x);
    for (int64_t y = 0; y < shape.y; y++) {
        sl_decode((SlStorage){.dtype = sink->dtype}, (const char *)stored + y * shape.x * width, 1,
                  shape.x, mrc->row);
        add_to_statistics(mrc, mrc->row, shape.x);
    }
    if (!mrc->widened)
        return sl_output_write(sink->output, stored, count * width, error);
    for (size_t i = 0; i < count; i++)
        mrc->widened[i] = ((const uint8_t *)stored)[i];
    return sl_output_write(sink->output, mrc->widened, count * sizeof *mrc->widened, error);
}

static bool finish(SlSink *sink, GError **error)
{
    Mrc *mrc = sink->state;
    double count = (double)MAX(mrc->count, 1), mean = mrc->sum / count;
    put_real(mrc, SL_MRC_RANGE, mrc->low);
    put_real(mrc, SL_MRC_RANGE + 1, mrc->high);
    put_real(mrc, SL_MRC_RANGE + 2, mrc->origin + mean);
    put_real(mrc, SL_MRC_DEVIATION, sqrt(fmax(mrc->squares / count - mean * mean, 0)));
    return sl_output_rewrite_start(sink->output, &mrc->header, SL_MRC_HEADER_SIZE, error);
}

static void free_mrc(void *data)
{
    Mrc *mrc = data;
    g_free(mrc->widened);
    g_free(mrc->row);
    g_free(mrc);
}

const SlSinkClass sl_mrc_sink = {
    .begin = begin, .write_slice = write_slice, .finish = finish, .free_state = free_mrc};
