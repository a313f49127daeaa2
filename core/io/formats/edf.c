/* The ESRF Data Format: blocks of a text header in braces, each followed by its array. */
#include "core/data/number.h"
#include "core/io/common/format.h"
#include "core/io/common/pattern.h"
#include "core/io/common/raw.h"

#include <string.h>

#define HEADER_STEP 512
#define MAX_HEADER_SIZE (1 << 20)

typedef struct {
    SlRawLayout layout; /* no axes in a block that only holds defaults */
    double value_offset;
    double dummy, dummy_margin; /* the value of pixels without data, or 0 */
} Block;

typedef struct {
    SlFile *file;
    GArray *blocks;
} Edf;

static bool is_edf(const SlFile *file)
{
    char start[HEADER_STEP + 1] = {0};
    return sl_file_read(file, 0, start, MIN(file->size, HEADER_STEP), NULL) &&
           sl_matches("^\\s*\\{\\s*\\w+[ \\t]*=[^\\n]*;", start);
}

/* Returns the text between the braces, and moves *offset past the line end that follows them. */
static char *read_header(const SlFile *file, int64_t *offset, GError **error)
{
    for (int64_t wanted = HEADER_STEP; wanted <= MAX_HEADER_SIZE; wanted *= 2) {
        int64_t size = MIN(wanted, file->size - *offset);
        g_autofree char *text = g_malloc0(size + 1);
        if (!sl_file_read(file, *offset, text, size, error))
            return NULL;
        char *open = memchr(text, '{', size);
        for (char *at = open; at && at < text + size; at++) {
            int line_end = g_str_has_prefix(at, "}\n") ? 1 : 2 * g_str_has_prefix(at, "}\r\n");
            if (line_end > 0) {
                *offset += at + 1 + line_end - text;
                return g_strndup(open + 1, at - open - 1);
            }
        }
        if (size < wanted) {
            sl_fail_truncated(file->path, error);
            return NULL;
        }
    }
    sl_fail(error, SL_ERROR_DATA, _("%s: an EDF header has no end"), file->path);
    return NULL;
}

/* Adds each "Key = value ;" in lower case. Keys of earlier blocks stay as defaults. */
static void add_keys(GHashTable *keys, const char *header)
{
    g_autofree char *lower = g_ascii_strdown(header, -1);
    for (char *rest = lower, *entry; (entry = strsep(&rest, ";\n"));) {
        char *key = strsep(&entry, "=");
        if (entry)
            g_hash_table_insert(keys, g_strdup(g_strstrip(key)),
                                g_strescape(g_strstrip(entry), NULL));
    }
}

static const char *text_of(GHashTable *keys, const char *key, const char *absent)
{
    const char *text = g_hash_table_lookup(keys, key);
    return text ? text : absent;
}

static int64_t count_of(GHashTable *keys, const char *key, const char *absent)
{
    return g_ascii_strtoll(text_of(keys, key, absent), NULL, 10);
}

static SlDtype find_dtype(const char *name)
{
    static const struct {
        const char *pattern;
        char kind; /* 0 for an integer, signed unless its name says otherwise */
        int size;
    } types[] = {
        {"^(double(value|ieee64)?|float(ieee)?64)$", 'f', 8},
        {"^(float(value|ieee32|32)?|real)$", 'f', 4},
        {"^(un)?signed(byte|char|8)$", 0, 1},
        {"^(un)?signed(short(integer)?|16)$", 0, 2},
        {"^(un)?signed(integer|int|long|32)$", 0, 4},
        {"^(un)?signed64$", 0, 8},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (sl_matches(types[i].pattern, name))
            return sl_dtype_find(types[i].kind ? types[i].kind : "iu"[*name == 'u'], types[i].size);
    return SL_DTYPE_AUTO;
}

/* Describes the array at *offset, and moves that past it. */
static bool find_block(const SlFile *file, GHashTable *keys, int64_t *offset, Block *block,
                       GError **error)
{
    const char *compression = text_of(keys, "compression", "none");
    const char *type = text_of(keys, "datatype", "");
    const char *order = text_of(keys, "byteorder", "");
    SlRawLayout *layout = &block->layout;
    *layout = (SlRawLayout){*offset,
                            {find_dtype(type), g_str_equal(order, "highbytefirst"), false},
                            {.rank = 3,
                             .lengths = {count_of(keys, "dim_3", "1"), count_of(keys, "dim_2", "1"),
                                         count_of(keys, "dim_1", "0")}}};
    if (!sl_matches("^(no|un|$)", compression))
        return sl_fail(error, SL_ERROR_DATA, _("%s: EDF compression \"%s\" is not supported"),
                       file->path, compression);
    if (layout->storage.dtype == SL_DTYPE_AUTO)
        return sl_fail(error, SL_ERROR_DATA, _("%s: EDF data type \"%s\" is not supported"),
                       file->path, type);
    if (sl_dtype_size(layout->storage.dtype) > 1 && !sl_matches("^(high|low)bytefirst$", order))
        return sl_fail(error, SL_ERROR_DATA, _("%s: the EDF header gives no byte order"),
                       file->path);
    if (!sl_axes_name(&layout->axes, "ZYX", file->path, error))
        return false;

    int64_t stated = count_of(keys, "edf_binarysize", text_of(keys, "size", "0"));
    int64_t needed = sl_raw_end(layout) - *offset;
    if (g_str_has_suffix(type, "long") && stated == 2 * needed) /* C's long on 64-bit systems */
        layout->storage.dtype = sl_dtype_find(sl_dtype_kind(layout->storage.dtype), 8);
    if (stated != 0 && stated < needed)
        return sl_fail(error, SL_ERROR_DATA, _("%s: the EDF size is too small for its image"),
                       file->path);
    if (MAX(stated, needed) > file->size - *offset)
        return sl_fail_truncated(file->path, error);
    *offset += MAX(stated, needed);
    sl_number_parse(text_of(keys, "datavalueoffset", "0"), &block->value_offset);
    sl_number_parse(text_of(keys, "dummy", "0"), &block->dummy);
    sl_number_parse(text_of(keys, "ddummy", "0"), &block->dummy_margin);
    return true;
}

/* Some writers pad the file. */
static bool is_at_end(const SlFile *file, int64_t offset)
{
    char rest[HEADER_STEP] = {0};
    int64_t size = file->size - offset;
    return size < HEADER_STEP && sl_file_read(file, offset, rest, size, NULL) &&
           !memchr(rest, '{', size);
}

static double pixel_length(GHashTable *keys, const char *key)
{
    return sl_length_micrometres(g_ascii_strtod(text_of(keys, key, "0"), NULL),
                                 sl_unit_micrometres("m"));
}

static bool list_blocks(SlSource *source, GError **error)
{
    Edf *edf = source->state;
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    int unlike = 0;
    for (int64_t offset = 0; !is_at_end(edf->file, offset);) {
        g_autofree char *header = read_header(edf->file, &offset, error);
        if (!header)
            return false;
        g_hash_table_remove(keys, "size");
        g_hash_table_remove(keys, "edf_binarysize");
        add_keys(keys, header);
        Block block = {0};
        if (!g_hash_table_contains(keys, "dim_1"))
            continue;
        if (!find_block(edf->file, keys, &offset, &block, error))
            return false;
        SlShape shape = sl_axes_shape(&block.layout.axes);
        if (edf->blocks->len == 0) {
            source->dtype = block.layout.storage.dtype;
            source->info.shape = shape;
            source->info.pixel_size =
                (SlPixelSize){pixel_length(keys, "psize_1"), pixel_length(keys, "psize_2"), 0};
        }
        if (sl_matches("(?i)# *(Detector: *(dectris|pilatus|eiger)|Pixel_size )", header))
            source->gaps = SL_GAPS_FLAGGED;
        else if (block.dummy != 0)
            source->gaps = MAX(source->gaps, SL_GAPS_NAN);
        if (sl_shape_equal(shape, source->info.shape))
            g_array_append_val(edf->blocks, block);
        else
            unlike++;
    }
    if (unlike > 0)
        sl_source_warn(source, _("%s: frames of another size than the first are left out: %d"),
                       source->name, unlike);
    source->info.shape.z *= edf->blocks->len;
    return sl_shape_check(source->info.shape, source->name, error);
}

static bool read_edf(SlSource *source, SlBox box, float *samples, GError **error)
{
    const Edf *edf = source->state;
    int64_t depth = source->info.shape.z / edf->blocks->len;
    for (int64_t z = box.z.start; z < sl_span_end(box.z); z++) {
        const Block *block = &g_array_index(edf->blocks, Block, z / depth);
        SlBox rows = {0, {z % depth, 1}, box.y};
        int64_t count = sl_box_samples(rows, source->info.shape);
        if (!sl_raw_read_box(edf->file, &block->layout, rows, samples, error))
            return false;
        for (int64_t i = 0; block->value_offset != 0 && i < count; i++)
            samples[i] = (float)(samples[i] + block->value_offset);
        for (int64_t i = 0; block->dummy != 0 && i < count; i++)
            samples[i] =
                fabsf(samples[i] - (float)block->dummy) <= block->dummy_margin ? NAN : samples[i];
        samples += count;
    }
    return true;
}

/* Of the stored numbers, before any offset is added. */
static bool read_residuals(SlSource *source, SlBox box, float *samples, GError **error)
{
    const Edf *edf = source->state;
    int64_t depth = source->info.shape.z / edf->blocks->len;
    for (int64_t z = box.z.start; z < sl_span_end(box.z); z++) {
        SlRawLayout layout = g_array_index(edf->blocks, Block, z / depth).layout;
        SlBox rows = {0, {z % depth, 1}, box.y};
        layout.storage.gives_residuals = true;
        if (!sl_raw_read_box(edf->file, &layout, rows, samples, error))
            return false;
        samples += sl_box_samples(rows, source->info.shape);
    }
    return true;
}

static void free_edf(void *data)
{
    Edf *edf = data;
    sl_file_unref(edf->file);
    g_array_unref(edf->blocks);
    g_free(edf);
}

static SlSource *open_edf(const SlFile *file, G_GNUC_UNUSED const SlOpenOptions *options,
                          GError **error)
{
    static const SlSourceClass class = {"edf", read_edf, free_edf, read_residuals};
    Edf *edf = g_new(Edf, 1);
    *edf = (Edf){sl_file_ref(file), g_array_new(FALSE, FALSE, sizeof(Block))};
    g_autoptr(SlSource) source = sl_source_new(&class, file->path, edf);
    if (!list_blocks(source, error))
        return NULL;
    sl_source_set_appearance(source, false);
    return g_steal_pointer(&source);
}

const SlFormat sl_edf_format = {
    .name = "EDF",
    .extensions = "edf",
    .mime_type = SL_OWN_MIME "edf",
    .reads = "one or several frames; the `Dummy` value as NaN",
    .calibration = "`PSize_n`",
    .recognizes = is_edf,
    .open = open_edf,
    .is_self_contained = true,
};
