/* MRC2014 and its forerunners. */
#include "core/io/formats/mrc/mrc.h"

#include "core/io/common/meaning.h"
#include "core/io/common/raw.h"

#include <string.h>

#define IMOD_STAMP 1146047817
#define IMOD_BYTES_ARE_SIGNED 1
#define IMOD_BYTE_SHIFT 128
#define MODE_RGB 16
#define LAST_SPACE_GROUP 230
#define FIRST_VERSION 20140
#define PROBED_BYTES 65536

/* Writers often leave the machine stamp wrong, so the byte order is that in which numbers are
 * small. */
static bool read_header(const SlFile *file, SlMrcHeader *header, GError **error)
{
    if (!sl_file_read(file, 0, header, SL_MRC_HEADER_SIZE, error))
        return false;
    header->is_big_endian = false;
    header->is_big_endian = sl_mrc_word(header, SL_MRC_MODE) > UINT16_MAX ||
                            sl_mrc_word(header, SL_MRC_AXES) > UINT16_MAX ||
                            sl_mrc_word(header, SL_MRC_LENGTHS) > SL_MAX_SIDE;
    return true;
}

static SlDtype find_dtype(const SlMrcHeader *header)
{
    switch (sl_mrc_word(header, SL_MRC_MODE)) {
    case 0:
        return SL_DTYPE_INT8;
    case 1:
        return SL_DTYPE_INT16;
    case 2:
        return SL_DTYPE_FLOAT32;
    case 6:
        return SL_DTYPE_UINT16;
    case 12:
        return SL_DTYPE_FLOAT16;
    case MODE_RGB:
        return SL_DTYPE_UINT8;
    default:
        return SL_DTYPE_AUTO;
    }
}

static float real_word(const SlMrcHeader *header, int index)
{
    float value;
    sl_decode((SlStorage){SL_DTYPE_FLOAT32, header->is_big_endian, false}, header->words[index], 1,
              1, &value);
    return value;
}

/* Read with the wrong sign, values jump by 256 wherever they pass 0 or 128. */
static bool is_smoother_unsigned(const SlFile *file, const SlRawLayout *layout)
{
    int64_t size = MIN(sl_raw_end(layout) - layout->offset, PROBED_BYTES);
    g_autofree uint8_t *bytes = g_malloc(size);
    if (!sl_file_read(file, (layout->offset + sl_raw_end(layout) - size) / 2, bytes, size, NULL))
        return false;
    int64_t as_unsigned = 0, as_signed = 0;
    for (int64_t i = 1; i < size; i++) {
        as_unsigned += ABS(bytes[i] - bytes[i - 1]);
        as_signed += ABS((bytes[i] ^ 0x80) - (bytes[i - 1] ^ 0x80));
    }
    return 3 * as_unsigned < 2 * as_signed;
}

/* Only since 2014 does the format say that bytes are signed. */
static bool has_unsigned_bytes(const SlFile *file, const SlMrcHeader *header,
                               const SlRawLayout *layout)
{
    if (sl_mrc_word(header, SL_MRC_IMOD_STAMP) == IMOD_STAMP)
        return !(sl_mrc_word(header, SL_MRC_IMOD_FLAGS) & IMOD_BYTES_ARE_SIGNED);
    float low = real_word(header, SL_MRC_RANGE), high = real_word(header, SL_MRC_RANGE + 1);
    if (low < 0 && low >= INT8_MIN && high >= low && high <= INT8_MAX)
        return false;
    if (low >= 0 && high >= low && high > INT8_MAX && high <= UINT8_MAX)
        return true;
    return sl_mrc_word(header, SL_MRC_VERSION) / 10 != FIRST_VERSION / 10 &&
           is_smoother_unsigned(file, layout);
}

static bool find_layout(const SlFile *file, const SlMrcHeader *header, SlRawLayout *layout,
                        GError **error)
{
    bool is_rgb = sl_mrc_word(header, SL_MRC_MODE) == MODE_RGB;
    int64_t sections = sl_mrc_word(header, SL_MRC_LENGTHS + 2);
    int64_t depth = sl_mrc_word(header, SL_MRC_INTERVALS + 2);
    int64_t group = sl_mrc_word(header, SL_MRC_SPACE_GROUP);
    if (group <= SL_MRC_VOLUME_STACK || group > SL_MRC_VOLUME_STACK + LAST_SPACE_GROUP ||
        depth == 0 || sections % depth != 0)
        depth = sections;
    *layout = (SlRawLayout){
        SL_MRC_HEADER_SIZE + sl_mrc_word(header, SL_MRC_EXTENSION_SIZE),
        {find_dtype(header), header->is_big_endian, false},
        {.rank = is_rgb ? 5 : 4,
         .lengths = {sections / MAX(depth, 1), depth, sl_mrc_word(header, SL_MRC_LENGTHS + 1),
                     sl_mrc_word(header, SL_MRC_LENGTHS), 3}}};
    if (layout->storage.dtype == SL_DTYPE_AUTO)
        return sl_fail(error, SL_ERROR_DATA, _("%s: MRC mode %lld is not supported"), file->path,
                       (long long)sl_mrc_word(header, SL_MRC_MODE));
    return sl_axes_name(&layout->axes, is_rgb ? "TZYXC" : "TZYX", file->path, error);
}

/* Files from before 2000 have no signature; their header must then account for every byte. */
static bool is_mrc(const SlFile *file)
{
    SlMrcHeader header;
    SlRawLayout layout;
    return read_header(file, &header, NULL) &&
           (memcmp(header.words[SL_MRC_SIGNATURE], "MAP", 3) == 0 ||
            (find_layout(file, &header, &layout, NULL) && sl_raw_end(&layout) == file->size));
}

/* Along the columns (0), rows (1) or sections (2). Exactly 1 angstrom is what writers put when they
 * do not know. */
static double pixel_length(const SlMrcHeader *header, int stored_axis)
{
    int64_t axis = sl_mrc_word(header, SL_MRC_AXES + stored_axis) - 1;
    axis = axis >= 0 && axis < 3 ? axis : stored_axis;
    float cell = real_word(header, SL_MRC_CELL + (int)axis);
    double intervals = (double)sl_mrc_word(header, SL_MRC_INTERVALS + (int)axis);
    if (intervals == 0 || cell == intervals)
        return 0;
    double angstroms = sl_round_digits(cell / intervals, 7);
    return sl_length_micrometres(angstroms, sl_unit_micrometres("angstrom"));
}

static bool read_shifted(SlSource *source, SlBox box, float *samples, GError **error)
{
    if (!sl_source_read_values(source->state, box, samples, error))
        return false;
    for (int64_t i = 0, count = sl_box_samples(box, source->info.shape); i < count; i++)
        samples[i] += IMOD_BYTE_SHIFT;
    return true;
}

/* IMOD's bytes run from 0 to 255. Where it has to store signed ones, it takes 128 from them. */
static SlSource *open_samples(const SlFile *file, const SlMrcHeader *header, GError **error)
{
    static const SlSourceClass class = {"mrc", read_shifted, (GDestroyNotify)sl_source_unref, NULL};
    SlRawLayout layout;
    if (!find_layout(file, header, &layout, error))
        return NULL;
    if (sl_mrc_word(header, SL_MRC_MODE) == 0 && has_unsigned_bytes(file, header, &layout))
        layout.storage.dtype = SL_DTYPE_UINT8;
    SlSource *stored = sl_raw_open("mrc", file, &layout, error);
    if (!stored || stored->dtype != SL_DTYPE_INT8 ||
        sl_mrc_word(header, SL_MRC_IMOD_STAMP) != IMOD_STAMP)
        return stored;
    SlSource *source = sl_source_new(&class, file->path, stored);
    source->info.shape = stored->info.shape;
    source->dtype = SL_DTYPE_UINT8;
    return source;
}

static bool read_meaning(SlSource *source, const SlMrcHeader *header, GError **error)
{
    int64_t count = MIN(sl_mrc_word(header, SL_MRC_LABEL_COUNT), SL_MRC_LABELS);
    if (count < 2 || memcmp(header->labels, SL_MRC_OWN_LABEL, strlen(SL_MRC_OWN_LABEL)) != 0)
        return true;
    g_autofree char *text =
        g_strndup(header->labels + SL_MRC_LABEL_SIZE, (count - 1) * SL_MRC_LABEL_SIZE);
    /* Programs that process the file keep its labels, and add one of their own. */
    if (!g_str_has_suffix(g_strchomp(text), "|") || !g_str_has_prefix(text, SL_MEANING_START))
        return true;
    g_autofree char *plain = g_uri_unescape_string(g_strdelimit(text, "|", '\n'), NULL);
    return !plain || sl_meaning_apply(source, plain, error);
}

static SlSource *open_mrc(const SlFile *file, G_GNUC_UNUSED const SlOpenOptions *options,
                          GError **error)
{
    SlMrcHeader header;
    g_autoptr(SlSource) source =
        read_header(file, &header, error) ? open_samples(file, &header, error) : NULL;
    if (!source)
        return NULL;
    sl_source_set_appearance(source, source->info.shape.c == 3);
    source->info.pixel_size =
        (SlPixelSize){pixel_length(&header, 0), pixel_length(&header, 1), pixel_length(&header, 2)};
    return read_meaning(source, &header, error) && sl_mrc_attach_tilts(source, file, &header, error)
               ? g_steal_pointer(&source)
               : NULL;
}

const SlFormat sl_mrc_format = {
    .name = "MRC",
    .extensions = "mrc mrcs rec st ali map",
    .mime_type = SL_OWN_MIME "mrc",
    .reads = "modes 0, 1, 2, 6, 12 and 16, with axes as stored; a stack of volumes as time points; "
             "see [MRC](formats.md#mrc)",
    .calibration = "the cell; exactly 1 Å counts as unknown",
    .recognizes = is_mrc,
    .open = open_mrc,
    .written_as = "mrc",
    .sink = &sl_mrc_sink,
};
