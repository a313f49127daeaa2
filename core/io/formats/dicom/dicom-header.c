/* Walks the data elements of a DICOM file up to its pixels. */
#include "core/data/number.h"
#include "core/io/common/decode.h"
#include "core/io/common/format.h"
#include "core/io/formats/dicom/dicom.h"

#include <string.h>

#define PREAMBLE_SIZE 128
#define UNDEFINED_LENGTH UINT32_MAX
#define MAX_DEPTH 32
#define MAX_FRAMES (1 << 20)

#define IMPLICIT_LITTLE "1.2.840.10008.1.2"

/* Groups and tags, as (group << 16) + element. */
#define GROUP_META 0x0002
#define GROUP_IDENTIFYING 0x0008
#define GROUP_ITEMS 0xfffe
#define TAG_TRANSFER_SYNTAX 0x00020010
#define TAG_SLICE_THICKNESS 0x00180050
#define TAG_SLICE_SPACING 0x00180088
#define TAG_SERIES 0x0020000e
#define TAG_INSTANCE 0x00200013
#define TAG_POSITION 0x00200032
#define TAG_ORIENTATION 0x00200037
#define TAG_PLANE_POSITIONS 0x00209113
#define TAG_PLANE_ORIENTATIONS 0x00209116
#define TAG_SAMPLES 0x00280002
#define TAG_PHOTOMETRIC 0x00280004
#define TAG_PLANAR 0x00280006
#define TAG_FRAME_COUNT 0x00280008
#define TAG_ROWS 0x00280010
#define TAG_COLUMNS 0x00280011
#define TAG_SPACING 0x00280030
#define TAG_BITS_ALLOCATED 0x00280100
#define TAG_BITS_STORED 0x00280101
#define TAG_HIGH_BIT 0x00280102
#define TAG_IS_SIGNED 0x00280103
#define TAG_INTERCEPT 0x00281052
#define TAG_SLOPE 0x00281053
#define TAG_RED_DESCRIPTOR 0x00281101
#define TAG_RED_TABLE 0x00281201
#define TAG_GREEN_TABLE 0x00281202
#define TAG_BLUE_TABLE 0x00281203
#define TAG_MODALITY_TABLE 0x00283000
#define TAG_PIXEL_MEASURES 0x00289110
#define TAG_VALUE_TRANSFORMS 0x00289145
#define TAG_DOSE_SCALE 0x3004000e
#define TAG_SHARED_GROUPS 0x52009229
#define TAG_FRAME_GROUPS 0x52009230
#define TAG_PIXELS 0x7fe00010
#define TAG_ITEM_END 0xfffee00d
#define TAG_SEQUENCE_END 0xfffee0dd

typedef struct {
    const SlFile *file;
    int64_t offset;
    SlDicomHeader *header;
} Walk;

/* What holds within one sequence. */
typedef struct {
    bool is_explicit;
    bool is_about_image; /* not about an icon, say, which has rows and pixels of its own */
    bool lists_frames;
    int depth;
} Scope;

typedef struct {
    uint32_t tag, length;
    char type[3]; /* empty if implicit */
} Element;

static bool fail_invalid(const Walk *walk, uint32_t tag, GError **error)
{
    return sl_fail(error, SL_ERROR_DATA, _("%s: the DICOM element (%04X,%04X) is invalid"),
                   walk->file->path, tag >> 16, tag & 0xffff);
}

static bool read_unsigned(Walk *walk, int size, uint32_t *value, GError **error)
{
    uint8_t bytes[4];
    if (!sl_file_read(walk->file, walk->offset, bytes, size, error))
        return false;
    walk->offset += size;
    *value = sl_decode_unsigned(bytes, size, walk->header->is_big_endian);
    return true;
}

static bool read_element(Walk *walk, bool is_explicit, Element *element, GError **error)
{
    uint32_t group = 0;
    *element = (Element){0};
    if (!read_unsigned(walk, 2, &group, error) || !read_unsigned(walk, 2, &element->tag, error))
        return false;
    element->tag |= group << 16;
    if (!is_explicit || group == GROUP_ITEMS)
        return read_unsigned(walk, 4, &element->length, error);
    if (!sl_file_read(walk->file, walk->offset, element->type, 2, error))
        return false;
    if (!g_ascii_isupper(element->type[0]) || !g_ascii_isupper(element->type[1]))
        return fail_invalid(walk, element->tag, error);
    bool is_long = strstr("OB OD OF OL OV OW SQ SV UC UN UR UT UV", element->type) != NULL;
    walk->offset += is_long ? 4 : 2;
    return read_unsigned(walk, is_long ? 4 : 2, &element->length, error);
}

static bool read_text(const Walk *walk, Element element, char text[SL_DICOM_TEXT_SIZE],
                      GError **error)
{
    memset(text, 0, SL_DICOM_TEXT_SIZE);
    if (element.length >= SL_DICOM_TEXT_SIZE)
        return fail_invalid(walk, element.tag, error);
    if (!sl_file_read(walk->file, walk->offset, text, element.length, error))
        return false;
    for (char *letter = g_strstrip(text); *letter; letter++)
        *letter = g_ascii_isprint(*letter) ? *letter : '?';
    return true;
}

/* Decimal strings, with backslashes between them. An empty element leaves the values alone. */
static bool read_numbers(const Walk *walk, Element element, double *values, guint count,
                         GError **error)
{
    char text[SL_DICOM_TEXT_SIZE];
    if (!read_text(walk, element, text, error))
        return false;
    g_auto(GStrv) parts = g_strsplit(g_strdelimit(text, ",", '.'), "\\", -1);
    for (guint i = 0; *text && i < count; i++)
        if (!parts[i] || !sl_number_parse(parts[i], &values[i]))
            return fail_invalid(walk, element.tag, error);
    return true;
}

static int *find_short_field(SlDicomHeader *header, uint32_t tag)
{
    const struct {
        uint32_t tag;
        int *field;
    } fields[] = {
        {TAG_SAMPLES, &header->samples},
        {TAG_PLANAR, &header->is_planar},
        {TAG_ROWS, &header->rows},
        {TAG_COLUMNS, &header->columns},
        {TAG_BITS_ALLOCATED, &header->bits_allocated},
        {TAG_BITS_STORED, &header->bits_stored},
        {TAG_HIGH_BIT, &header->high_bit},
        {TAG_IS_SIGNED, &header->is_signed},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (fields[i].tag == tag)
            return fields[i].field;
    return NULL;
}

/* The descriptors of green and blue must equal that of red. */
static bool read_descriptor(Walk *walk, Element element, GError **error)
{
    SlDicomPalette *palette = &walk->header->palette;
    int *fields[] = {&palette->length, &palette->first, &palette->bits};
    for (size_t i = 0; i < G_N_ELEMENTS(fields) && element.length == 6; i++) {
        uint32_t value = 0;
        if (!read_unsigned(walk, 2, &value, error))
            return false;
        *fields[i] = (int)value;
    }
    return true;
}

static bool keep_value(Walk walk, Element element, GError **error)
{
    SlDicomHeader *header = walk.header;
    GArray *frames = header->frames;
    SlDicomFrame *frame =
        frames->len ? &g_array_index(frames, SlDicomFrame, frames->len - 1) : &header->shared;
    int *field = find_short_field(header, element.tag);
    uint32_t value = 0;
    if (field && element.length == 2 && read_unsigned(&walk, 2, &value, NULL))
        *field = (int)value;
    switch (element.tag) {
    case TAG_SERIES:
        return read_text(&walk, element, header->series, error);
    case TAG_PHOTOMETRIC:
        return read_text(&walk, element, header->photometric, error);
    case TAG_INSTANCE:
        return read_numbers(&walk, element, &header->instance, 1, error);
    case TAG_FRAME_COUNT:
        return read_numbers(&walk, element, &header->frame_count, 1, error);
    case TAG_SLICE_THICKNESS:
        return read_numbers(&walk, element, &header->slice_thickness, 1, error);
    case TAG_SLICE_SPACING:
        return read_numbers(&walk, element, &header->slice_spacing, 1, error);
    case TAG_SPACING:
        return read_numbers(&walk, element, header->spacing, 2, error);
    case TAG_ORIENTATION:
        return read_numbers(&walk, element, header->orientation, 6, error);
    case TAG_POSITION:
        frame->has_position = element.length > 0;
        return read_numbers(&walk, element, frame->position, 3, error);
    case TAG_INTERCEPT:
        return read_numbers(&walk, element, &frame->intercept, 1, error);
    case TAG_SLOPE:
    case TAG_DOSE_SCALE:
        return read_numbers(&walk, element, &frame->slope, 1, error);
    case TAG_RED_DESCRIPTOR:
        return read_descriptor(&walk, element, error);
    case TAG_RED_TABLE:
    case TAG_GREEN_TABLE:
    case TAG_BLUE_TABLE:
        header->palette.tables[element.tag - TAG_RED_TABLE] = (SlSpan){walk.offset, element.length};
        return true;
    default:
        return true;
    }
}

/* The sequences in which multi-frame files keep their scale and geometry. */
static bool is_functional_group(uint32_t tag)
{
    return tag == TAG_SHARED_GROUPS || tag == TAG_FRAME_GROUPS || tag == TAG_PIXEL_MEASURES ||
           tag == TAG_VALUE_TRANSFORMS || tag == TAG_PLANE_POSITIONS ||
           tag == TAG_PLANE_ORIENTATIONS;
}

static bool walk_elements(Walk *walk, Scope scope, int64_t end, GError **error);

/* Walks a sequence, or one of its items. */
static bool enter(Walk *walk, Scope scope, Element element, GError **error)
{
    GArray *frames = walk->header->frames;
    if (scope.depth == MAX_DEPTH || frames->len == MAX_FRAMES)
        return fail_invalid(walk, element.tag, error);
    if (scope.lists_frames)
        g_array_append_val(frames, walk->header->shared);
    bool is_item = element.tag >> 16 == GROUP_ITEMS;
    Scope inner = {scope.is_explicit && !g_str_equal(element.type, "UN"),
                   scope.is_about_image && (is_item || is_functional_group(element.tag)),
                   scope.is_about_image && element.tag == TAG_FRAME_GROUPS, scope.depth + 1};
    int64_t end = element.length == UNDEFINED_LENGTH ? INT64_MAX : walk->offset + element.length;
    return walk_elements(walk, inner, end, error);
}

static bool walk_elements(Walk *walk, Scope scope, int64_t end, GError **error)
{
    while (walk->offset < end) {
        Element element;
        if (!read_element(walk, scope.is_explicit, &element, error))
            return false;
        if (element.tag == TAG_ITEM_END || element.tag == TAG_SEQUENCE_END)
            return true;
        if (element.tag == TAG_PIXELS && scope.depth == 0) {
            walk->header->pixels = (SlSpan){walk->offset, element.length};
            walk->header->has_words = g_str_equal(element.type, "OW");
            return element.length != UNDEFINED_LENGTH || fail_invalid(walk, element.tag, error);
        }
        walk->header->has_lookup_table |= element.tag == TAG_MODALITY_TABLE && element.length > 0;
        bool is_container = element.tag >> 16 == GROUP_ITEMS || is_functional_group(element.tag);
        if (element.length == UNDEFINED_LENGTH || (is_container && scope.is_about_image)) {
            if (!enter(walk, scope, element, error))
                return false;
            continue;
        }
        if (element.length > walk->file->size - walk->offset)
            return sl_fail_truncated(walk->file->path, error);
        if (scope.is_about_image && !keep_value(*walk, element, error))
            return false;
        walk->offset += element.length;
    }
    return true;
}

static const char *compression_name(const char *syntax)
{
    static const char *const names[][2] = {
        {IMPLICIT_LITTLE ".4.8", "JPEG-LS"},    {IMPLICIT_LITTLE ".4.9", "JPEG 2000"},
        {IMPLICIT_LITTLE ".4.20", "JPEG 2000"}, {IMPLICIT_LITTLE ".4.10", "MPEG"},
        {IMPLICIT_LITTLE ".4.", "JPEG"},        {IMPLICIT_LITTLE ".5", "RLE"},
        {IMPLICIT_LITTLE ".1.99", "deflate"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_has_prefix(syntax, names[i][0]))
            return names[i][1];
    return _("an unknown method");
}

/* Group 2 is always explicit and little-endian, and says how the rest is written. */
static bool read_meta_group(Walk *walk, bool *is_explicit, GError **error)
{
    char syntax[SL_DICOM_TEXT_SIZE] = IMPLICIT_LITTLE;
    while (sl_file_has_bytes(walk->file, walk->offset, (const char[]){GROUP_META, 0}, 2)) {
        Element element;
        if (!read_element(walk, true, &element, error) ||
            (element.tag == TAG_TRANSFER_SYNTAX && !read_text(walk, element, syntax, error)))
            return false;
        walk->offset += element.length;
    }
    if (walk->offset >= walk->file->size)
        return sl_fail_truncated(walk->file->path, error);
    walk->header->is_big_endian = g_str_equal(syntax, IMPLICIT_LITTLE ".2");
    *is_explicit = walk->header->is_big_endian || g_str_equal(syntax, IMPLICIT_LITTLE ".1");
    if (*is_explicit || g_str_equal(syntax, IMPLICIT_LITTLE))
        return true;
    return sl_fail(error, SL_ERROR_DATA,
                   _("%s: DICOM compressed with %s (%s) is not supported; decompress it first"),
                   walk->file->path, compression_name(syntax), syntax);
}

static bool has_preamble(const SlFile *file)
{
    return sl_file_has_bytes(file, PREAMBLE_SIZE, "DICM", 4);
}

/* Old files start with their first element: a short one of group 8, with an implicit type. */
bool sl_dicom_recognize(const SlFile *file)
{
    uint8_t start[8];
    if (has_preamble(file))
        return true;
    if (!sl_file_read(file, 0, start, sizeof start, NULL))
        return false;
    uint32_t length = sl_decode_unsigned(start + 4, 4, false);
    const char group[] = {GROUP_IDENTIFYING, 0};
    return sl_file_has_bytes(file, 0, group, 2) && start[3] == 0 && length <= SL_DICOM_TEXT_SIZE &&
           sl_file_has_bytes(file, 8 + length, group, 2) &&
           !sl_file_has_bytes(file, 8 + length, (const char *)start, 4);
}

bool sl_dicom_header_read(const SlFile *file, SlDicomHeader *header, GError **error)
{
    *header = (SlDicomHeader){.frame_count = 1,
                              .samples = 1,
                              .shared.slope = 1,
                              .frames = g_array_new(FALSE, FALSE, sizeof(SlDicomFrame))};
    Walk walk = {file, has_preamble(file) ? PREAMBLE_SIZE + 4 : 0, header};
    Scope scope = {.is_about_image = true};
    if (!read_meta_group(&walk, &scope.is_explicit, error) ||
        !walk_elements(&walk, scope, file->size, error))
        return false;
    header->bits_stored = header->bits_stored ? header->bits_stored : header->bits_allocated;
    header->high_bit = header->high_bit ? header->high_bit : header->bits_stored - 1;
    return true;
}

void sl_dicom_header_clear(SlDicomHeader *header)
{
    g_clear_pointer(&header->frames, g_array_unref);
}

SlDicomFrame sl_dicom_frame(const SlDicomHeader *header, int64_t index)
{
    return index < header->frames->len ? g_array_index(header->frames, SlDicomFrame, index)
                                       : header->shared;
}
