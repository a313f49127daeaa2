#include "core/io/formats/hdf5/hdf5-filters.h"

#include "core/io/formats/hdf5/bitshuffle.h"

#include <hdf5.h>
#include <lzf.h>
#include <zstd.h>

/* Hands the decoded chunk to the library, or frees it and fails if its size is 0. */
static size_t replace_buffer(void *decoded, size_t size, size_t *buffer_size, void **buffer)
{
    H5free_memory(size > 0 ? *buffer : decoded);
    if (size > 0) {
        *buffer = decoded;
        *buffer_size = size;
    }
    return size;
}

/* The values are: two of a version, the element size, the block's elements and the codec. */
static size_t decode_bitshuffle(unsigned flags, size_t count, const unsigned *values,
                                size_t stored_size, size_t *buffer_size, void **buffer)
{
    if (!(flags & H5Z_FLAG_REVERSE) || count < 3)
        return 0;
    SlBitshuffle settings = {values[2], count > 3 ? values[3] : 0, count > 4 ? values[4] : 0};
    size_t size = sl_bitshuffle_size(settings, *buffer, stored_size);
    void *decoded = size > 0 ? H5allocate_memory(size, false) : NULL;
    bool done = decoded && sl_bitshuffle_decode(settings, *buffer, stored_size,
                                                (SlSpan){0, (int64_t)size}, decoded);
    return replace_buffer(decoded, done ? size : 0, buffer_size, buffer);
}

/* The values are: two of a version, and the size of a chunk. LZF has no checksum, so a chunk that
 * comes out at another size is the only sign of damage. */
static size_t decode_lzf(unsigned flags, size_t count, const unsigned *values, size_t stored_size,
                         size_t *buffer_size, void **buffer)
{
    if (!(flags & H5Z_FLAG_REVERSE) || count < 3 || values[2] == 0 || stored_size == 0)
        return 0;
    void *decoded = H5allocate_memory(values[2], false);
    bool done = decoded && lzf_decompress(*buffer, stored_size, decoded, values[2]) == values[2];
    return replace_buffer(decoded, done ? values[2] : 0, buffer_size, buffer);
}

static size_t decode_zstd(unsigned flags, G_GNUC_UNUSED size_t count,
                          G_GNUC_UNUSED const unsigned *values, size_t stored_size,
                          size_t *buffer_size, void **buffer)
{
    /* No chunk reaches 4 GB, and the codes for an unknown size lie above. */
    uint64_t size = ZSTD_getFrameContentSize(*buffer, stored_size);
    if (!(flags & H5Z_FLAG_REVERSE) || size == 0 || size > UINT32_MAX)
        return 0;
    void *decoded = H5allocate_memory(size, false);
    bool done = decoded && ZSTD_decompress(decoded, size, *buffer, stored_size) == size;
    return replace_buffer(decoded, done ? size : 0, buffer_size, buffer);
}

static void register_decoder(H5Z_filter_t id, const char *name, H5Z_func_t decode)
{
    H5Zregister(&(H5Z_class2_t){.version = H5Z_CLASS_T_VERS,
                                .id = id,
                                .decoder_present = true,
                                .name = name,
                                .filter = decode});
}

void sl_hdf5_register_filters(void)
{
    register_decoder(SL_HDF5_LZF, "lzf", decode_lzf);
    register_decoder(SL_HDF5_BITSHUFFLE, "bitshuffle", decode_bitshuffle);
    register_decoder(SL_HDF5_ZSTD, "zstd", decode_zstd);
}
