/* MRC2014 and its forerunners, with the tilt angles that IMOD and SerialEM put beside a series. */
#include "core/io/common/format.h"
#include "core/io/common/raw.h"
#include "core/io/text/text.h"

#include <string.h>

#define HEADER_SIZE 1024
#define IMOD_STAMP 1146047817
#define IMOD_BYTES_ARE_SIGNED 1
#define MODE_RGB 16

/* Positions in the header, in words of 4 bytes. */
enum {
    WORD_LENGTHS = 0, /* columns, rows, sections */
    WORD_MODE = 3,
    WORD_INTERVALS = 7, /* of the cell along X, Y and Z */
    WORD_CELL = 10,     /* its lengths in angstroms */
    WORD_AXES = 16,     /* which of these, from 1, the columns, rows and sections run along */
    WORD_EXTENSION_SIZE = 23,
    WORD_IMOD_STAMP = 38,
    WORD_IMOD_FLAGS = 39,
    WORD_SIGNATURE = 52,
};

typedef struct {
    uint8_t words[HEADER_SIZE / 4][4];
    bool is_big_endian;
} Header;

static int64_t word(const Header *header, int index)
{
    return sl_decode_unsigned(header->words[index], 4, header->is_big_endian);
}

/* Writers often leave the machine stamp wrong, so the byte order is that in which numbers are
 * small. */
static bool read_header(const SlFile *file, Header *header, GError **error)
{
    if (!sl_file_read(file, 0, header->words, HEADER_SIZE, error))
        return false;
    header->is_big_endian = false;
    header->is_big_endian = word(header, WORD_MODE) > UINT16_MAX ||
                            word(header, WORD_AXES) > UINT16_MAX ||
                            word(header, WORD_LENGTHS) > SL_MAX_SIDE;
    return true;
}

static SlDtype find_dtype(const Header *header)
{
    bool has_unsigned_bytes = word(header, WORD_IMOD_STAMP) == IMOD_STAMP &&
                              !(word(header, WORD_IMOD_FLAGS) & IMOD_BYTES_ARE_SIGNED);
    switch (word(header, WORD_MODE)) {
    case 0:
        return has_unsigned_bytes ? SL_DTYPE_UINT8 : SL_DTYPE_INT8;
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

static bool find_layout(const SlFile *file, const Header *header, SlRawLayout *layout,
                        GError **error)
{
    bool is_rgb = word(header, WORD_MODE) == MODE_RGB;
    *layout =
        (SlRawLayout){HEADER_SIZE + word(header, WORD_EXTENSION_SIZE),
                      {find_dtype(header), header->is_big_endian, false},
                      {.rank = is_rgb ? 4 : 3,
                       .lengths = {word(header, WORD_LENGTHS + 2), word(header, WORD_LENGTHS + 1),
                                   word(header, WORD_LENGTHS), 3}}};
    if (layout->storage.dtype == SL_DTYPE_AUTO)
        return sl_fail(error, SL_ERROR_DATA, _("%s: MRC mode %lld is not supported"), file->path,
                       (long long)word(header, WORD_MODE));
    return sl_axes_name(&layout->axes, is_rgb ? "ZYXC" : "ZYX", file->path, error);
}

/* Files from before 2000 have no signature; their header must then account for every byte. */
static bool is_mrc(const SlFile *file)
{
    Header header;
    SlRawLayout layout;
    return read_header(file, &header, NULL) &&
           (memcmp(header.words[WORD_SIGNATURE], "MAP", 3) == 0 ||
            (find_layout(file, &header, &layout, NULL) && sl_raw_end(&layout) == file->size));
}

/* Along the columns (0), rows (1) or sections (2). Exactly 1 angstrom is what writers put when they
 * do not know. */
static double pixel_length(const Header *header, int stored_axis)
{
    int64_t axis = word(header, WORD_AXES + stored_axis) - 1;
    axis = axis >= 0 && axis < 3 ? axis : stored_axis;
    float cell;
    sl_decode((SlStorage){SL_DTYPE_FLOAT32, header->is_big_endian, false},
              header->words[WORD_CELL + axis], 1, 1, &cell);
    double intervals = (double)word(header, WORD_INTERVALS + (int)axis);
    if (intervals == 0 || cell == intervals)
        return 0;
    double angstroms = sl_round_digits(cell / intervals, 7);
    return sl_length_micrometres(angstroms, sl_unit_micrometres("angstrom"));
}

/* NAME.rawtlt, NAME.mrc.rawtlt or NAME.tlt; NULL if there is none. */
static char *find_tilt_file(const char *path)
{
    static const char *const extensions[] = {"rawtlt", "RAWTLT", "tlt", "TLT"};
    const char *dot = strrchr(path, '.');
    const size_t stems[] = {dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path),
                            strlen(path)};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(extensions); i++) {
        g_autofree char *candidate =
            g_strdup_printf("%.*s.%s", (int)stems[i % 2], path, extensions[i / 2]);
        if (g_file_test(candidate, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&candidate);
    }
    return NULL;
}

static bool attach_tilts(SlSource *source, GError **error)
{
    g_autofree char *path = find_tilt_file(source->name);
    if (!path)
        return true;
    g_autoptr(GArray) angles = sl_angles_read(path, error);
    if (!angles)
        return false;
    source->info.kind = SL_KIND_PROJECTIONS;
    source->info.pixel_size.z = 0;
    sl_source_set_angles(source, angles, path);
    return true;
}

static SlSource *open_mrc(const SlFile *file, G_GNUC_UNUSED const SlOpenOptions *options,
                          GError **error)
{
    Header header;
    SlRawLayout layout;
    if (!read_header(file, &header, error) || !find_layout(file, &header, &layout, error))
        return NULL;
    g_autoptr(SlSource) source = sl_raw_open("mrc", file, &layout, error);
    if (!source)
        return NULL;
    sl_source_set_appearance(source, sl_axes_suggest_color(&layout.axes));
    source->info.pixel_size =
        (SlPixelSize){pixel_length(&header, 0), pixel_length(&header, 1), pixel_length(&header, 2)};
    return attach_tilts(source, error) ? g_steal_pointer(&source) : NULL;
}

const SlFormat sl_mrc_format = {
    .name = "MRC",
    .extensions = "mrc mrcs rec st ali map",
    .mime_type = SL_OWN_MIME "mrc",
    .reads = "modes 0, 1, 2, 6, 12 and 16, with axes as stored",
    .calibration = "the cell; exactly 1 Å counts as unknown",
    .recognizes = is_mrc,
    .open = open_mrc,
};
