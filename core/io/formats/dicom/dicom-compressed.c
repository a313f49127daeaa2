#include "core/io/formats/dicom/dicom-compressed.h"

#include "core/io/common/cursor.h"
#include "core/io/common/format.h"
#include "core/io/common/pattern.h"
#include "core/io/decoder/decoder.h"

#define SYNTAX(ending) "^1\\.2\\.840\\.10008\\.1\\.2" ending "$"
#define ITEM 0xe000fffe /* its group and element, as one little-endian number */

/* The first pattern that matches counts. */
static const struct {
    const char *pattern, *name;
    bool is_read;
} syntaxes[] = {
    {SYNTAX("(\\.[12]|\\.1\\.99)?") "|^$", NULL, true},
    {SYNTAX("\\.5"), "RLE", true},
    {SYNTAX("\\.4\\.(5[01357]|70)"), "JPEG", true},
    {SYNTAX("\\.4\\.8[01]"), "JPEG-LS", true},
    {SYNTAX("\\.4\\.9[0-3]"), "JPEG 2000", true},
    {SYNTAX("\\.4\\.20[1-3]"), "HTJ2K", false},
    {SYNTAX("\\.4\\.11[0-2]"), "JPEG XL", false},
    {SYNTAX("\\.4\\.10\\d(\\.1)?"), "MPEG", false},
    {"", NULL, false},
};

static int find_syntax(const SlDicomHeader *header)
{
    int index = 0;
    while (!sl_matches(syntaxes[index].pattern, header->syntax))
        index++;
    return index;
}

bool sl_dicom_check_syntax(const SlDicomHeader *header, GError **error)
{
    int index = find_syntax(header);
    const char *name = syntaxes[index].name;
    if (syntaxes[index].is_read)
        return name || !sl_dicom_is_compressed(header) ||
               sl_fail_invalid(header->pixel_file->path, "DICOM", "TransferSyntaxUID", error);
    g_autofree char *variant =
        g_strdup_printf("%s (%s)", name ? name : "TransferSyntaxUID", header->syntax);
    return sl_fail_variant(header->pixel_file->path, "DICOM", variant, error);
}

/* The first item is a table of the frames' offsets, which may be empty. */
static bool list_items(GArray *spans, const SlDicomHeader *header, GError **error)
{
    SlCursor cursor = {.file = header->pixel_file, .offset = header->pixels.start};
    while (sl_cursor_unsigned(&cursor, 4) == ITEM) {
        SlSpan span = {.count = sl_cursor_unsigned(&cursor, 4)};
        span.start = cursor.offset;
        if ((spans->len & (spans->len - 1)) == 0 &&
            !sl_check_memory(spans->len, 4 * sizeof span, cursor.file->path, error))
            return false;
        sl_cursor_skip(&cursor, span.count);
        g_array_append_val(spans, span);
    }
    return sl_cursor_check(&cursor, error);
}

/* By the table, or without one by the marker with which a JPEG or JPEG 2000 stream starts. */
static bool starts_frame(const SlFile *file, const GArray *spans, guint index, int64_t frame)
{
    const SlSpan *items = &g_array_index(spans, SlSpan, 0);
    if (items[0].count == 0)
        return sl_file_has_bytes(file, items[index].start, "\xff\xd8\xff", 3) ||
               sl_file_has_bytes(file, items[index].start, "\xff\x4f\xff\x51", 4) ||
               sl_file_has_bytes(file, items[index].start, "\0\0\0\x0cjP  ", 8);
    return 4 * frame < items[0].count &&
           sl_cursor_unsigned(&(SlCursor){.file = file, .offset = items[0].start + 4 * frame}, 4) ==
               items[index].start - items[1].start;
}

bool sl_dicom_fragments_find(SlDicomFragments *fragments, const SlDicomHeader *header,
                             int64_t frames, GError **error)
{
    GArray *spans = fragments->spans = g_array_new(FALSE, FALSE, sizeof(SlSpan));
    GArray *firsts = fragments->firsts = g_array_new(FALSE, FALSE, sizeof(guint));
    if (!list_items(spans, header, error))
        return false;
    for (guint i = 1; i < spans->len; i++)
        if (i == 1 || spans->len - 1 == frames ||
            (frames > 1 && starts_frame(header->pixel_file, spans, i, firsts->len)))
            g_array_append_val(firsts, i);
    g_array_append_val(firsts, spans->len);
    return firsts->len > frames || sl_fail_truncated(header->pixel_file->path, error);
}

void sl_dicom_fragments_clear(SlDicomFragments *fragments)
{
    g_clear_pointer(&fragments->spans, g_array_unref);
    g_clear_pointer(&fragments->firsts, g_array_unref);
}

/* Some writers name the colours as they were before a lossy JPEG, but JFIF is always YCbCr. */
static const char *find_photometric(const SlDicomHeader *header, SlSpan first_fragment)
{
    bool is_jfif = header->samples == 3 && g_str_has_suffix(header->syntax, ".4.50") &&
                   sl_file_has_bytes(header->pixel_file, first_fragment.start + 6, "JFIF", 4);
    return is_jfif ? "YBR_FULL" : header->photometric;
}

uint8_t *sl_dicom_decompress(const SlDicomFragments *fragments, const SlDicomHeader *header,
                             int64_t frame, bool *is_ybr, GError **error)
{
    const guint *first = &g_array_index(fragments->firsts, guint, frame);
    if (!sl_file_check_unchanged(header->pixel_file, error))
        return NULL;
    GVariant *spans = g_variant_new_fixed_array(G_VARIANT_TYPE("(xx)"),
                                                &g_array_index(fragments->spans, SlSpan, *first),
                                                first[1] - *first, sizeof(SlSpan));
    GVariant *arguments =
        g_variant_new("(ssiiiiii@a(xx))", header->syntax,
                      find_photometric(header, g_array_index(fragments->spans, SlSpan, *first)),
                      header->columns, header->rows, header->samples, header->bits_allocated,
                      header->high_bit + 1, header->is_signed, spans);
    g_auto(SlDecoded) decoded = {0};
    if (!sl_decoder_run(SL_DECODE_DICOM_FRAME, header->pixel_file, arguments,
                        syntaxes[find_syntax(header)].name, &decoded, error))
        return NULL;
    *is_ybr = g_variant_get_boolean(decoded.values);
    return g_steal_pointer(&decoded.bytes);
}
