/* The description of an array: .zarray in version 2, and zarr.json in version 3. */
#include "core/io/formats/zarr/zarr.h"

#include <string.h>

#define MAX_CHUNKS_IN_SHARD (1 << 24)

typedef struct {
    const SlZarrNode *node;
    SlZarrPacking packing;
    int64_t chunk[SL_MAX_RANK];
    bool is_big_endian;
} Array;

static const char *text_at(JsonNode *node, const char *path)
{
    return sl_json_text(sl_json_member(node, path), "");
}

/* 0 unless it is a whole number that an axis may have. */
static int64_t length_at(JsonNode *list, int64_t index)
{
    double length = sl_json_number(sl_json_element(list, index), 0);
    return length >= 0 && length <= 0x1p53 && length == floor(length) ? (int64_t)length : 0;
}

static const char *type_name(const SlZarrNode *node)
{
    return text_at(node->array, node->version == 2 ? "dtype" : "data_type");
}

SlStorage sl_zarr_describe(const SlZarrNode *node, SlAxes *axes)
{
    JsonNode *shape = sl_json_member(node->array, "shape");
    *axes = (SlAxes){.rank = (int)MIN(sl_json_length(shape), INT_MAX)};
    for (int axis = 0; axis < MIN(axes->rank, SL_MAX_RANK); axis++)
        axes->lengths[axis] = length_at(shape, axis);
    const char *name = type_name(node);
    if (node->version == 2)
        return (SlStorage){strlen(name) == 3 ? sl_dtype_find(name[1], name[2] - '0')
                                             : SL_DTYPE_AUTO,
                           *name == '>', false};
    SlDtype dtype = SL_DTYPE_FLOAT64;
    while (dtype > SL_DTYPE_AUTO && !g_str_equal(name, sl_dtype_name(dtype)))
        dtype--;
    return (SlStorage){.dtype = dtype};
}

static bool fail_invalid(const Array *array, const char *key, GError **error)
{
    return sl_fail(error, SL_ERROR_DATA, _("%s: the Zarr array's \"%s\" is invalid"),
                   array->node->folder, key);
}

static bool fail_unsupported(const Array *array, const char *name, GError **error)
{
    g_autofree char *shown = g_strescape(name, NULL);
    return sl_fail(error, SL_ERROR_DATA, _("%s: Zarr's \"%.60s\" is not supported here"),
                   array->node->folder, shown);
}

static bool read_chunk_shape(const Array *array, JsonNode *list, int64_t *lengths, GError **error)
{
    bool is_valid = sl_json_length(list) == array->packing.rank;
    for (int axis = 0; axis < array->packing.rank; axis++) {
        lengths[axis] = length_at(list, axis);
        is_valid &= lengths[axis] > 0;
    }
    return is_valid ||
           fail_invalid(array, array->node->version == 2 ? "chunks" : "chunk_shape", error);
}

/* One at most, and before any checksum. */
static bool set_compressor(Array *array, const char *name, GError **error)
{
    static const char *const names[] = {[SL_CODEC_ZLIB] = "zlib",
                                        [SL_CODEC_GZIP] = "gzip",
                                        [SL_CODEC_ZSTD] = "zstd",
                                        [SL_CODEC_BLOSC] = "blosc",
                                        [SL_CODEC_LZ4] = "lz4"};
    SlZarrPacking *packing = &array->packing;
    const char *plain = g_str_has_prefix(name, "numcodecs.") ? strchr(name, '.') + 1 : name;
    for (size_t i = 0; i < G_N_ELEMENTS(names) && !packing->is_compressed && !packing->has_checksum;
         i++)
        if (g_str_equal(plain, names[i])) {
            packing->codec = (SlCodec)i;
            return packing->is_compressed = true;
        }
    return fail_unsupported(array, name, error);
}

static bool read_version_2(Array *array, GError **error)
{
    JsonNode *root = array->node->array;
    SlZarrPacking *packing = &array->packing;
    packing->separator = *text_at(root, "dimension_separator") == '/' ? '/' : '.';
    for (int i = 0; *text_at(root, "order") == 'F' && i < packing->rank; i++)
        packing->order[i] = packing->rank - 1 - i;
    JsonNode *filter = sl_json_element(sl_json_member(root, "filters"), 0);
    if (filter)
        return fail_unsupported(array, text_at(filter, "id"), error);
    return read_chunk_shape(array, sl_json_member(root, "chunks"), array->chunk, error) &&
           (!sl_json_member(root, "compressor") ||
            set_compressor(array, text_at(root, "compressor/id"), error));
}

static const char *codec_name(JsonNode *codec)
{
    return sl_json_text(codec, text_at(codec, "name"));
}

static bool transpose(Array *array, JsonNode *list, GError **error)
{
    SlZarrPacking *packing = &array->packing;
    int order[SL_MAX_RANK] = {0}, seen = 0;
    for (int i = 0; i < packing->rank; i++) {
        int64_t axis = MIN(length_at(list, i), SL_MAX_RANK - 1);
        order[i] = packing->order[axis];
        seen |= 1 << axis;
    }
    memcpy(packing->order, order, sizeof order);
    return seen == (1 << packing->rank) - 1 || fail_invalid(array, "transpose", error);
}

static bool read_codecs(Array *array, JsonNode *codecs, GError **error)
{
    for (int64_t i = 0; i < sl_json_length(codecs); i++) {
        JsonNode *codec = sl_json_element(codecs, i);
        const char *name = codec_name(codec);
        bool done = true;
        if (g_str_equal(name, "transpose"))
            done = transpose(array, sl_json_member(codec, "configuration/order"), error);
        else if (g_str_equal(name, "bytes"))
            array->is_big_endian = g_str_equal(text_at(codec, "configuration/endian"), "big");
        else if (g_str_equal(name, "crc32c") && !array->packing.has_checksum)
            array->packing.has_checksum = true;
        else
            done = set_compressor(array, name, error);
        if (!done)
            return false;
    }
    return true;
}

/* The array's grid is then one of shards. */
static bool read_sharding(Array *array, JsonNode *settings, GError **error)
{
    SlZarrPacking *packing = &array->packing;
    int64_t inner[SL_MAX_RANK] = {0};
    if (!read_chunk_shape(array, sl_json_member(settings, "chunk_shape"), inner, error))
        return false;
    double count = 1;
    for (int axis = 0; axis < packing->rank; axis++) {
        count *= (double)array->chunk[axis] / (double)inner[axis];
        if (array->chunk[axis] % MAX(inner[axis], 1) != 0 || count > MAX_CHUNKS_IN_SHARD)
            return fail_invalid(array, "chunk_shape", error);
        packing->per_shard[axis] = array->chunk[axis] / MAX(inner[axis], 1);
        array->chunk[axis] = inner[axis];
    }
    JsonNode *index = sl_json_member(settings, "index_codecs");
    packing->index_is_first = g_str_equal(text_at(settings, "index_location"), "start");
    packing->index_has_checksum = g_str_equal(codec_name(sl_json_element(index, 1)), "crc32c");
    if (sl_json_length(index) != 1 + packing->index_has_checksum ||
        g_str_equal(text_at(sl_json_element(index, 0), "configuration/endian"), "big"))
        return fail_unsupported(array, "index_codecs", error);
    return read_codecs(array, sl_json_member(settings, "codecs"), error);
}

static bool read_version_3(Array *array, GError **error)
{
    JsonNode *root = array->node->array, *codecs = sl_json_member(root, "codecs");
    SlZarrPacking *packing = &array->packing;
    const char *keys = codec_name(sl_json_member(root, "chunk_key_encoding"));
    packing->has_prefix = g_str_equal(keys, "default");
    if (!packing->has_prefix && !g_str_equal(keys, "v2"))
        return fail_unsupported(array, "chunk_key_encoding", error);
    if (!g_str_equal(text_at(root, "chunk_grid/name"), "regular"))
        return fail_unsupported(array, "chunk_grid", error);
    if (sl_json_length(sl_json_member(root, "storage_transformers")) > 0)
        return fail_unsupported(array, "storage_transformers", error);
    const char *separator =
        sl_json_text(sl_json_member(root, "chunk_key_encoding/configuration/separator"),
                     packing->has_prefix ? "/" : ".");
    packing->separator = *separator == '/' ? '/' : '.';
    if (!read_chunk_shape(array, sl_json_member(root, "chunk_grid/configuration/chunk_shape"),
                          array->chunk, error))
        return false;
    JsonNode *first = sl_json_element(codecs, 0);
    return sl_json_length(codecs) == 1 && g_str_equal(codec_name(first), "sharding_indexed")
               ? read_sharding(array, sl_json_member(first, "configuration"), error)
               : read_codecs(array, codecs, error);
}

/* A float may be given by its bits, as "0x7fc00000". */
static double read_fill(const SlZarrNode *node, SlDtype dtype)
{
    JsonNode *fill = sl_json_member(node->array, "fill_value");
    const char *text = sl_json_text(fill, "");
    if (!g_str_has_prefix(text, "0x"))
        return sl_json_number(fill, 0);
    float value;
    sl_decode((SlStorage){.dtype = dtype}, &(uint64_t){g_ascii_strtoull(text, NULL, 16)}, 1, 1,
              &value);
    return value;
}

SlSource *sl_zarr_open_array(const SlZarrNode *node, const SlAxes *axes, const char *name,
                             GError **error)
{
    Array array = {.node = node, .packing = {node->folder, axes->rank, {0, 1, 2, 3, 4}}};
    SlChunkLayout layout = {.storage = sl_zarr_describe(node, &(SlAxes){0}), .axes = *axes};
    if (layout.storage.dtype == SL_DTYPE_AUTO) {
        fail_unsupported(&array, *type_name(node) ? type_name(node) : "dtype", error);
        return NULL;
    }
    if (!(node->version == 2 ? read_version_2 : read_version_3)(&array, error) ||
        !sl_zarr_attach_chunks(&array.packing, &layout, error))
        return NULL;
    layout.storage.is_big_endian |= array.is_big_endian;
    layout.fill = read_fill(node, layout.storage.dtype);
    for (int i = 0; i < axes->rank; i++) {
        int axis = array.packing.order[i];
        layout.axes.letters[i] = axes->letters[axis];
        layout.axes.lengths[i] = axes->lengths[axis];
        layout.chunk_lengths[i] = array.chunk[axis];
    }
    return sl_chunked_open("zarr", name, &layout, error);
}
