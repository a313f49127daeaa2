/* What a DICOM file says about its pixels, from the elements that GDCM has parsed. */
#include "core/data/number.h"
#include "core/io/common/cursor.h"
#include "core/io/common/format.h"
#include "core/io/common/gzip.h"
#include "core/io/decoder/decoder.h"
#include "core/io/formats/dicom/dicom.h"

#include <string.h>

#define PREAMBLE_SIZE 128

/* Tags are (group << 16) + element. */
#define GROUP_META 0x0002
#define GROUP_IDENTIFYING 0x0008
#define TAG_MODALITY_TABLE 0x00283000
#define TAG_FRAME_GROUPS 0x52009230

typedef enum {
    TEXT,
    SHORTS,   /* int */
    DECIMALS, /* double */
    BYTES,
} Type;

#define FIELD(tag, type, count, member)                                                            \
    {                                                                                              \
        tag, type, count, false, offsetof(SlDicomHeader, member)                                   \
    }
#define FRAME_FIELD(tag, count, member)                                                            \
    {                                                                                              \
        tag, DECIMALS, count, true, offsetof(SlDicomFrame, member)                                 \
    }

static const struct Field {
    uint32_t tag;
    Type type;
    guint count;
    bool is_of_frame;
    size_t offset;
} fields[] = {
    FIELD(0x00020010, TEXT, 1, syntax),
    FIELD(0x00080032, TEXT, 1, clock_time),
    FIELD(0x0008103e, TEXT, 1, description),
    FIELD(0x00180050, DECIMALS, 1, slice_thickness),
    FIELD(0x00180088, DECIMALS, 1, slice_spacing),
    FIELD(0x00181060, DECIMALS, 1, trigger_time),
    FIELD(0x00181063, DECIMALS, 1, frame_time),
    FIELD(0x0020000e, TEXT, 1, series),
    FIELD(0x00200013, DECIMALS, 1, instance),
    FRAME_FIELD(0x00200032, 3, position),
    FIELD(0x00200037, DECIMALS, 6, orientation),
    FIELD(0x00280002, SHORTS, 1, samples),
    FIELD(0x00280004, TEXT, 1, photometric),
    FIELD(0x00280006, SHORTS, 1, is_planar),
    FIELD(0x00280008, DECIMALS, 1, frame_count),
    FIELD(0x00280010, SHORTS, 1, rows),
    FIELD(0x00280011, SHORTS, 1, columns),
    FIELD(0x00280030, DECIMALS, 2, spacing),
    FIELD(0x00280100, SHORTS, 1, bits_allocated),
    FIELD(0x00280101, SHORTS, 1, bits_stored),
    FIELD(0x00280102, SHORTS, 1, high_bit),
    FIELD(0x00280103, SHORTS, 1, is_signed),
    FRAME_FIELD(0x00281052, 1, intercept),
    FRAME_FIELD(0x00281053, 1, slope),
    FIELD(0x00281101, SHORTS, 3, palette.descriptor), /* those of green and blue must equal it */
    FIELD(0x00281201, BYTES, 1, palette.tables[0]),
    FIELD(0x00281202, BYTES, 1, palette.tables[1]),
    FIELD(0x00281203, BYTES, 1, palette.tables[2]),
    FRAME_FIELD(0x3004000e, 1, slope), /* of a dose */
};

/* Multi-frame files keep their scale and geometry in these. Others, as an icon's, are not about the
 * image. */
static const uint32_t sequences[] = {
    0x00209113, /* plane position */
    0x00209116, /* plane orientation */
    0x00289110, /* pixel measures */
    0x00289145, /* pixel value transformation */
    0x52009229, /* shared functional groups */
    TAG_FRAME_GROUPS, TAG_MODALITY_TABLE,
};

static void copy_text(GBytes *value, char text[SL_DICOM_TEXT_SIZE])
{
    size_t size = MIN(g_bytes_get_size(value), SL_DICOM_TEXT_SIZE - 1);
    text[size] = '\0';
    if (size > 0)
        memcpy(text, g_bytes_get_data(value, NULL), size);
    for (char *letter = g_strstrip(text); *letter; letter++)
        *letter = g_ascii_isprint(*letter) ? *letter : '?';
}

/* Decimal strings, with backslashes between them. An empty element leaves the values alone. */
static bool copy_decimals(GBytes *value, double *numbers, guint count)
{
    char text[SL_DICOM_TEXT_SIZE];
    copy_text(value, text);
    g_auto(GStrv) parts = g_strsplit(g_strdelimit(text, ",", '.'), "\\", -1);
    for (guint i = 0; *text && i < count; i++)
        if (!parts[i] || !sl_number_parse(parts[i], &numbers[i]))
            return false;
    return g_bytes_get_size(value) < SL_DICOM_TEXT_SIZE;
}

static bool keep_value(SlDicomHeader *header, const struct Field *field, GBytes *value)
{
    GArray *frames = header->frames;
    SlDicomFrame *frame =
        frames->len ? &g_array_index(frames, SlDicomFrame, frames->len - 1) : &header->shared;
    void *member = (field->is_of_frame ? (char *)frame : (char *)header) + field->offset;
    gsize size;
    const uint8_t *bytes = g_bytes_get_data(value, &size);
    if (field->type == DECIMALS)
        return copy_decimals(value, member, field->count);
    if (field->type == TEXT)
        copy_text(value, member);
    if (field->type == BYTES && !*(GBytes **)member)
        *(GBytes **)member = g_bytes_ref(value);
    for (size_t i = 0;
         field->type == SHORTS && size == 2 * (size_t)field->count && i < field->count; i++)
        ((int *)member)[i] = (int)sl_decode_unsigned(bytes + 2 * i, 2, false);
    return true;
}

static bool keep_elements(SlDicomHeader *header, GVariant *elements, const char *path,
                          GError **error)
{
    if (!sl_check_memory((int64_t)g_variant_n_children(elements), 2 * sizeof(SlDicomFrame), path,
                         error))
        return false;
    for (gsize i = 0; i < g_variant_n_children(elements); i++) {
        uint32_t tag;
        g_autoptr(GVariant) array = NULL;
        g_variant_get_child(elements, i, "(u@ay)", &tag, &array);
        g_autoptr(GBytes) value = g_variant_get_data_as_bytes(array);
        header->has_lookup_table |= tag == TAG_MODALITY_TABLE;
        if (tag == TAG_FRAME_GROUPS)
            g_array_append_val(header->frames, header->shared);
        for (const struct Field *field = fields; field < fields + G_N_ELEMENTS(fields); field++)
            if (field->tag == tag && !keep_value(header, field, value))
                return sl_fail(error, SL_ERROR_DATA,
                               _("%s: the DICOM element (%04X,%04X) is invalid"), path, tag >> 16,
                               tag & 0xffff);
    }
    return true;
}

static bool has_preamble(const SlFile *file)
{
    return sl_file_has_bytes(file, PREAMBLE_SIZE, "DICM", 4);
}

/* Old files start with their first element: a short one of group 2 or 8, and then another. */
bool sl_dicom_recognize(const SlFile *file)
{
    uint8_t start[8];
    if (has_preamble(file))
        return true;
    if (!sl_file_read(file, 0, start, sizeof start, NULL))
        return false;
    bool is_explicit = g_ascii_isupper(start[4]) && g_ascii_isupper(start[5]);
    uint32_t length = is_explicit ? sl_decode_unsigned(start + 6, 2, false)
                                  : sl_decode_unsigned(start + 4, 4, false);
    uint32_t group = sl_decode_unsigned(start, 2, false);
    return (group == GROUP_IDENTIFYING || (group == GROUP_META && is_explicit)) && start[3] == 0 &&
           length <= SL_DICOM_TEXT_SIZE &&
           sl_file_has_bytes(file, 8 + length, (const char *)start, 2) &&
           !sl_file_has_bytes(file, 8 + length, (const char *)start, 4);
}

static GVariant *make_request(bool wants_pixels)
{
    uint32_t tags[G_N_ELEMENTS(fields)];
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        tags[i] = fields[i].tag;
    return g_variant_new(
        "(@au@aub)",
        g_variant_new_fixed_array(G_VARIANT_TYPE_UINT32, sequences, G_N_ELEMENTS(sequences),
                                  sizeof *sequences),
        g_variant_new_fixed_array(G_VARIANT_TYPE_UINT32, tags, G_N_ELEMENTS(tags), sizeof *tags),
        wants_pixels);
}

bool sl_dicom_header_read(const SlFile *file, bool wants_pixels, SlDicomHeader *header,
                          GError **error)
{
    *header = (SlDicomHeader){.frame_count = 1,
                              .samples = 1,
                              .trigger_time = NAN,
                              .shared = {.slope = 1, .position = {NAN}},
                              .frames = g_array_new(FALSE, FALSE, sizeof(SlDicomFrame))};
    g_auto(SlDecoded) decoded = {0};
    if (!sl_decoder_run(SL_DECODE_DICOM_HEADER, file, make_request(wants_pixels), "DICOM", &decoded,
                        error))
        return false;
    g_autoptr(GVariant) elements = NULL;
    char type;
    gboolean is_big_endian;
    g_variant_get(decoded.values, "(@a(uay)xxyb)", &elements, &header->pixels.start,
                  &header->pixels.count, &type, &is_big_endian);
    if (!keep_elements(header, elements, file->path, error))
        return false;
    header->has_words = type == 'W';
    header->has_reals = type == 'F';
    header->is_big_endian = is_big_endian;
    header->bits_stored = header->bits_stored ? header->bits_stored : header->bits_allocated;
    header->high_bit = header->high_bit ? header->high_bit : header->bits_stored - 1;
    if (header->pixels.start >= 0) {
        header->pixel_file = sl_file_ref(file);
        return true;
    }
    header->pixels.start = 0;
    return !wants_pixels ||
           ((header->pixel_file = sl_file_new_copy(file, error)) &&
            sl_file_append(header->pixel_file, decoded.bytes, decoded.size, error));
}

void sl_dicom_header_clear(SlDicomHeader *header)
{
    g_clear_pointer(&header->frames, g_array_unref);
    g_clear_pointer(&header->pixel_file, sl_file_unref);
    for (int c = 0; c < 3; c++)
        g_clear_pointer(&header->palette.tables[c], g_bytes_unref);
}

SlDtype sl_dicom_dtype(const SlDicomHeader *header)
{
    if (header->bits_allocated == 1)
        return SL_DTYPE_BOOL;
    int64_t size = header->bits_allocated / 8;
    return header->has_reals ? sl_dtype_find('f', size)
                             : sl_dtype_find(header->is_signed ? 'i' : 'u', size);
}

SlDicomFrame sl_dicom_frame(const SlDicomHeader *header, int64_t index)
{
    return index < header->frames->len ? g_array_index(header->frames, SlDicomFrame, index)
                                       : header->shared;
}
