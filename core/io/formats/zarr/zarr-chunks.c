/* A chunk is a file, or lies in a shard: a file with an index of an offset and a size for each of
 * its chunks, as uint64. */
#include "core/io/common/tree.h"
#include "core/io/formats/zarr/zarr.h"

#include <string.h>

#define CHECKSUM_SIZE 4
#define ENTRY_SIZE 16
#define CASTAGNOLI 0x82f63b78

typedef struct {
    SlZarrPacking packing;
    SlFileSet *versions; /* the files as they were at opening */
    GMutex lock;
    GHashTable *checked_shards;
    uint32_t crc_table[256];
} Chunks;

static bool has_checksum(const Chunks *chunks, const uint8_t *bytes, int64_t size)
{
    uint32_t crc = UINT32_MAX;
    for (int64_t i = 0; i < size - CHECKSUM_SIZE; i++)
        crc = chunks->crc_table[(crc ^ bytes[i]) & 0xff] ^ crc >> 8;
    return size >= CHECKSUM_SIZE &&
           ~crc == sl_decode_unsigned(bytes + size - CHECKSUM_SIZE, CHECKSUM_SIZE, false);
}

static bool fail_damaged(const SlFile *file, GError **error)
{
    return sl_fail(error, SL_ERROR_DATA, _("%s: this chunk is damaged or truncated"), file->path);
}

static uint8_t *read_bytes(const SlFile *file, SlSpan span, GError **error)
{
    g_autofree uint8_t *bytes = sl_try_allocate(span.count + 1, 1, file->path, error);
    return bytes && sl_file_read(file, span.start, bytes, span.count, error)
               ? g_steal_pointer(&bytes)
               : NULL;
}

static bool check_index(Chunks *chunks, const SlFile *shard, SlSpan index, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&chunks->lock);
    if (!chunks->packing.index_has_checksum ||
        g_hash_table_contains(chunks->checked_shards, shard->path))
        return true;
    g_autofree uint8_t *bytes = read_bytes(shard, index, error);
    return bytes && (has_checksum(chunks, bytes, index.count) || fail_damaged(shard, error)) &&
           g_hash_table_add(chunks->checked_shards, g_strdup(shard->path));
}

/* `place` counts chunks. The span's count is -1 for a chunk that was never written. */
static bool find_in_shard(Chunks *chunks, const SlFile *shard, const int64_t *place, SlSpan *span,
                          GError **error)
{
    const SlZarrPacking *packing = &chunks->packing;
    int64_t entries = 1, number = 0;
    for (int axis = 0; axis < packing->rank; axis++) {
        entries *= packing->per_shard[axis];
        number = number * packing->per_shard[axis] + place[axis] % packing->per_shard[axis];
    }
    SlSpan index = {0, entries * ENTRY_SIZE + (packing->index_has_checksum ? CHECKSUM_SIZE : 0)};
    if (index.count > shard->size)
        return fail_damaged(shard, error);
    index.start = packing->index_is_first ? 0 : shard->size - index.count;
    if (!check_index(chunks, shard, index, error) ||
        !sl_file_read(shard, index.start + number * ENTRY_SIZE, span, ENTRY_SIZE, error))
        return false;
    return (span->start == -1 && span->count == -1) ||
           (span->start >= 0 && span->count >= 0 && span->count <= shard->size - span->start) ||
           fail_damaged(shard, error);
}

static bool unpack(const Chunks *chunks, const uint8_t *stored, int64_t size,
                   const SlChunkRequest *request)
{
    const SlZarrPacking *packing = &chunks->packing;
    if (packing->has_checksum && !has_checksum(chunks, stored, size))
        return false;
    size -= packing->has_checksum ? CHECKSUM_SIZE : 0;
    if (!packing->is_compressed)
        return size == request->size && memcpy(request->bytes, stored, size);
    int64_t skipped = packing->codec == SL_CODEC_LZ4 ? 4 : 0; /* numcodecs notes the size */
    return size > skipped && sl_decompress(packing->codec, stored + skipped, size - skipped,
                                           request->bytes, request->size);
}

static char *find_path(const SlZarrPacking *packing, const int64_t *place)
{
    g_autoptr(GString) key = g_string_new(packing->has_prefix ? "c" : "");
    for (int axis = 0; axis < packing->rank; axis++) {
        if (key->len > 0)
            g_string_append_c(key, packing->separator);
        g_string_append_printf(key, "%lld",
                               (long long)(place[axis] / MAX(packing->per_shard[axis], 1)));
    }
    return g_build_filename(packing->folder, key->str, NULL);
}

static bool decode(const void *data, SlChunkRequest *request, GError **error)
{
    Chunks *chunks = (Chunks *)data;
    const SlZarrPacking *packing = &chunks->packing;
    int64_t place[SL_MAX_RANK] = {0};
    for (int i = 0; i < packing->rank; i++)
        place[packing->order[i]] = request->chunk.spans[i].start / request->chunk.spans[i].count;
    g_autofree char *path = find_path(packing, place);
    uint64_t version = sl_file_set_fingerprint(chunks->versions, path);
    request->is_absent = version == 0 && !sl_path_is_taken(path);
    if (request->is_absent)
        return true;
    g_autoptr(SlFile) file =
        sl_path_check_unchanged(path, version, error) ? sl_file_open(path, error) : NULL;
    SlSpan span = {0, file ? file->size : 0};
    if (!file || (packing->per_shard[0] > 0 && !find_in_shard(chunks, file, place, &span, error)))
        return false;
    request->is_absent = span.count < 0;
    if (request->is_absent)
        return true;
    g_autofree uint8_t *stored = read_bytes(file, span, error);
    return stored && (unpack(chunks, stored, span.count, request) || fail_damaged(file, error));
}

static void free_chunks(void *data)
{
    Chunks *chunks = data;
    g_free(chunks->packing.folder);
    sl_file_set_free(chunks->versions);
    g_mutex_clear(&chunks->lock);
    g_hash_table_unref(chunks->checked_shards);
    g_free(chunks);
}

bool sl_zarr_attach_chunks(const SlZarrPacking *packing, SlChunkLayout *layout, GError **error)
{
    g_autoptr(GPtrArray) files = sl_tree_list(packing->folder, error);
    if (!files)
        return false;
    Chunks *chunks = g_new0(Chunks, 1);
    chunks->packing = *packing;
    chunks->packing.folder = g_strdup(packing->folder);
    chunks->versions = sl_file_set_new();
    g_mutex_init(&chunks->lock);
    chunks->checked_shards = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t byte = 0; byte < G_N_ELEMENTS(chunks->crc_table); byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? CASTAGNOLI : 0);
        chunks->crc_table[byte] = crc;
    }
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *path = g_build_filename(packing->folder, files->pdata[i], NULL);
        sl_note_read(path);
        sl_file_set_add(chunks->versions, path, NULL);
    }
    layout->decode = decode;
    layout->data = chunks;
    layout->free_data = free_chunks;
    return true;
}
