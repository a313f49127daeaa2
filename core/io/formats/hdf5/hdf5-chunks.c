#include "core/io/formats/hdf5/hdf5-chunks.h"

#include "core/io/common/parallel.h"
#include "core/io/formats/hdf5/hdf5-filters.h"

#include <libdeflate.h>
#include <lzf.h>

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

SlHdf5Chunks sl_hdf5_chunks_describe(SlHid dataset, SlDtype dtype)
{
    SlHdf5Chunks chunks = {.dataset = dataset};
    g_auto(SlHid) creation = H5Dget_create_plist(dataset);
    g_auto(SlHid) space = H5Dget_space(dataset);
    hsize_t lengths[H5S_MAX_RANK], chunk[H5S_MAX_RANK];
    unsigned options = 0;
    int filters = H5Pget_nfilters(creation);
    if (filters < 1 || H5Sget_simple_extent_dims(space, lengths, NULL) != 3 ||
        H5Pget_chunk(creation, H5S_MAX_RANK, chunk) != 3 || chunk[0] != 1 ||
        chunk[2] != lengths[2] || H5Pget_chunk_opts(creation, &options) < 0 || options != 0 ||
        !find_storage(dataset, dtype, &chunks.storage))
        return chunks;
    chunks.rows = (int64_t)chunk[1];
    chunks.columns = (int64_t)chunk[2];

    unsigned values[5] = {0};
    size_t count = G_N_ELEMENTS(values);
    H5Z_filter_t first = H5Pget_filter2(creation, 0, NULL, NULL, NULL, 0, NULL, NULL);
    H5Z_filter_t last = H5Pget_filter2(creation, filters - 1, NULL, &count, values, 0, NULL, NULL);
    chunks.is_shuffled = filters == 2 && first == H5Z_FILTER_SHUFFLE;
    chunks.bitshuffle = (SlBitshuffle){values[2], values[3], values[4]};
    bool is_bytewise = last == H5Z_FILTER_DEFLATE || last == SL_HDF5_LZF;
    if (filters == 1 + chunks.is_shuffled &&
        (is_bytewise || (filters == 1 && last == SL_HDF5_BITSHUFFLE)))
        chunks.codec = last;
    return chunks;
}

/* NULL also if the chunk was never written, or was stored without one of its filters. */
static uint8_t *fetch(SlHid dataset, int64_t frame, int64_t top, size_t *size)
{
    SL_HDF5_LOCK_SCOPE();
    const hsize_t corner[] = {frame, top, 0};
    hsize_t stored_size = 0;
    uint32_t skipped_filters = 0;
    if (H5Dget_chunk_storage_size(dataset, corner, &stored_size) < 0)
        return NULL;
    *size = stored_size;
    g_autofree uint8_t *stored = g_try_malloc(stored_size);
    bool done =
        stored && H5Dread_chunk(dataset, H5P_DEFAULT, corner, &skipped_filters, stored) >= 0;
    return done && skipped_filters == 0 ? g_steal_pointer(&stored) : NULL;
}

/* Fills at least the `wanted` bytes. */
static bool decompress(const SlHdf5Chunks *chunks, const uint8_t *stored, size_t stored_size,
                       uint8_t *decoded, size_t size, SlSpan wanted)
{
    if (chunks->codec == SL_HDF5_BITSHUFFLE)
        return sl_bitshuffle_size(chunks->bitshuffle, stored, stored_size) == size &&
               sl_bitshuffle_decode(chunks->bitshuffle, stored, stored_size, wanted, decoded);
    if (chunks->codec == SL_HDF5_LZF)
        return lzf_decompress(stored, stored_size, decoded, size) == size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool done = inflater && libdeflate_zlib_decompress(inflater, stored, stored_size, decoded, size,
                                                       NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}

/* `rows` count from the top of the chunk. */
static bool read_chunk(const SlHdf5Chunks *chunks, int64_t frame, int64_t top, SlSpan rows,
                       float *samples)
{
    int64_t width = (int64_t)sl_dtype_size(chunks->storage.dtype);
    int64_t total = chunks->rows * chunks->columns;
    int64_t first = rows.start * chunks->columns;
    int64_t count = rows.count * chunks->columns;
    size_t stored_size = 0;
    g_autofree uint8_t *stored = fetch(chunks->dataset, frame, top, &stored_size);
    g_autofree uint8_t *decoded = stored ? g_try_malloc_n(total, width) : NULL;
    if (!decoded || !decompress(chunks, stored, stored_size, decoded, total * width,
                                (SlSpan){first * width, count * width}))
        return false;
    if (!chunks->is_shuffled) {
        sl_decode(chunks->storage, decoded + first * width, 1, count, samples);
        return true;
    }
    /* Shuffled: the first byte of every sample, then the second of each, and so on. */
    g_autofree uint8_t *joined = g_try_malloc_n(count, width);
    if (!joined)
        return false;
    for (int64_t byte = 0; byte < width; byte++)
        for (int64_t i = 0; i < count; i++)
            joined[i * width + byte] = decoded[byte * total + first + i];
    sl_decode(chunks->storage, joined, 1, count, samples);
    return true;
}

typedef struct {
    const SlHdf5Chunks *chunks;
    const GArray *frames;
    SlSpan z, y;
    float *samples;
} Request;

static bool read_frame(const void *data, int64_t index, G_GNUC_UNUSED GError **error)
{
    const Request *request = data;
    const SlHdf5Chunks *chunks = request->chunks;
    int64_t frame = request->z.start + index;
    frame = request->frames ? g_array_index(request->frames, int64_t, frame) : frame;
    float *samples = request->samples + index * request->y.count * chunks->columns;
    for (int64_t row = request->y.start; row < sl_span_end(request->y);) {
        SlSpan part = {row % chunks->rows, 0};
        part.count = MIN(chunks->rows - part.start, sl_span_end(request->y) - row);
        if (!read_chunk(chunks, frame, row - part.start, part, samples))
            return false;
        row += part.count;
        samples += part.count * chunks->columns;
    }
    return true;
}

bool sl_hdf5_chunks_read(const SlHdf5Chunks *chunks, const GArray *frames, SlSpan z, SlSpan y,
                         float *samples)
{
    Request request = {chunks, frames, z, y, NULL};
    request.samples = samples;
    return chunks->codec != 0 && sl_run_tasks(z.count, read_frame, &request, NULL);
}
