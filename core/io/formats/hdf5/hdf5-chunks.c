#include "core/io/formats/hdf5/hdf5-chunks.h"

#include "core/io/common/codecs.h"
#include "core/io/formats/hdf5/bitshuffle.h"
#include "core/io/formats/hdf5/hdf5-filters.h"

#include <lzf.h>

#define FILTER_BLOSC 32001

typedef struct {
    SlHid dataset;
    int rank;
    int64_t width; /* of a sample, in bytes */
    H5Z_filter_t codec;
    bool is_shuffled;
    SlBitshuffle bitshuffle;
} Chunks;

/* False for types with padding bits or an unusual layout, which only the library converts. */
static bool find_storage(SlHid dataset, SlDtype dtype, SlStorage *storage)
{
    const SlHid plain_types[] = {
        [SL_DTYPE_UINT8] = H5T_STD_U8LE,     [SL_DTYPE_INT8] = H5T_STD_I8LE,
        [SL_DTYPE_UINT16] = H5T_STD_U16LE,   [SL_DTYPE_INT16] = H5T_STD_I16LE,
        [SL_DTYPE_UINT32] = H5T_STD_U32LE,   [SL_DTYPE_INT32] = H5T_STD_I32LE,
        [SL_DTYPE_FLOAT32] = H5T_IEEE_F32LE, [SL_DTYPE_FLOAT64] = H5T_IEEE_F64LE,
    };
    g_auto(SlHid) type = H5Dget_type(dataset);
    *storage = (SlStorage){dtype, false, false};
    return plain_types[dtype] > 0 && H5Tequal(type, plain_types[dtype]) > 0;
}

/* NULL also if the chunk was never written, or was stored without one of its filters. */
static uint8_t *fetch(const Chunks *chunks, const SlChunk *chunk, size_t *size)
{
    SL_HDF5_LOCK_SCOPE();
    hsize_t corner[SL_MAX_RANK], stored_size = 0;
    for (int axis = 0; axis < chunks->rank; axis++)
        corner[axis] = chunk->spans[axis].start;
    if (H5Dget_chunk_storage_size(chunks->dataset, corner, &stored_size) < 0)
        return NULL;
    *size = stored_size;
    g_autofree uint8_t *stored = g_try_malloc(stored_size);
    if (!stored)
        return NULL;
    uint32_t skipped_filters = 0;
#if H5_VERSION_GE(2, 0, 0)
    herr_t status =
        H5Dread_chunk2(chunks->dataset, H5P_DEFAULT, corner, &skipped_filters, stored, size);
#else
    herr_t status = H5Dread_chunk(chunks->dataset, H5P_DEFAULT, corner, &skipped_filters, stored);
#endif
    return status >= 0 && skipped_filters == 0 ? g_steal_pointer(&stored) : NULL;
}

/* Fills at least the `wanted` bytes. */
static bool decompress(const Chunks *chunks, const uint8_t *stored, size_t stored_size,
                       uint8_t *decoded, size_t size, SlSpan wanted)
{
    if (chunks->codec == SL_HDF5_BITSHUFFLE)
        return sl_bitshuffle_size(chunks->bitshuffle, stored, stored_size) == size &&
               sl_bitshuffle_decode(chunks->bitshuffle, stored, stored_size, wanted, decoded);
    if (chunks->codec == SL_HDF5_LZF)
        return lzf_decompress(stored, stored_size, decoded, size) == size;
    return sl_decompress(chunks->codec == SL_HDF5_ZSTD   ? SL_CODEC_ZSTD
                         : chunks->codec == FILTER_BLOSC ? SL_CODEC_BLOSC
                                                         : SL_CODEC_ZLIB,
                         stored, stored_size, decoded, size);
}

static bool decode(const void *data, SlChunkRequest *request, G_GNUC_UNUSED GError **error)
{
    const Chunks *chunks = data;
    size_t stored_size = 0;
    g_autofree uint8_t *stored = fetch(chunks, &request->chunk, &stored_size);
    if (!stored || !chunks->is_shuffled)
        return stored && decompress(chunks, stored, stored_size, request->bytes, request->size,
                                    request->wanted);
    g_autofree uint8_t *shuffled = g_try_malloc(request->size);
    if (!shuffled ||
        !decompress(chunks, stored, stored_size, shuffled, request->size, request->wanted))
        return false;
    sl_unshuffle(shuffled, request->size, chunks->width, request->wanted, request->bytes);
    return true;
}

SlChunked *sl_hdf5_chunks_new(SlHid dataset, const SlAxes *axes, SlDtype dtype)
{
    SlChunkLayout layout = {.axes = *axes, .decode = decode, .free_data = g_free};
    g_auto(SlHid) creation = H5Dget_create_plist(dataset);
    hsize_t lengths[H5S_MAX_RANK];
    unsigned options = 0;
    int filters = H5Pget_nfilters(creation);
    if (filters < 1 || H5Pget_chunk(creation, H5S_MAX_RANK, lengths) != axes->rank ||
        H5Pget_chunk_opts(creation, &options) < 0 || options != 0 ||
        !find_storage(dataset, dtype, &layout.storage))
        return NULL;
    for (int axis = 0; axis < axes->rank; axis++)
        layout.chunk_lengths[axis] = (int64_t)lengths[axis];

    unsigned values[5] = {0};
    size_t count = G_N_ELEMENTS(values);
    H5Z_filter_t first = H5Pget_filter2(creation, 0, NULL, NULL, NULL, 0, NULL, NULL);
    H5Z_filter_t last = H5Pget_filter2(creation, filters - 1, NULL, &count, values, 0, NULL, NULL);
    Chunks chunks = {dataset,
                     axes->rank,
                     (int64_t)sl_dtype_size(dtype),
                     last,
                     filters == 2 && first == H5Z_FILTER_SHUFFLE,
                     {values[2], values[3], values[4]}};
    bool is_bytewise = last == H5Z_FILTER_DEFLATE || last == SL_HDF5_LZF || last == SL_HDF5_ZSTD ||
                       last == FILTER_BLOSC;
    if (filters != 1 + chunks.is_shuffled ||
        !(is_bytewise || (filters == 1 && last == SL_HDF5_BITSHUFFLE)))
        return NULL;
    layout.data = g_memdup2(&chunks, sizeof chunks);
    return sl_chunked_new(&layout, "", NULL);
}
