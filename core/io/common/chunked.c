#include "core/io/common/chunked.h"

#include "core/io/common/format.h"
#include "core/io/common/parallel.h"

#include <stdatomic.h>
#include <string.h>

#define CACHE_BYTES ((int64_t)256 << 20)
/* Of all arrays together: an Eiger series may have hundreds. */
#define ALL_CACHES_BYTES ((int64_t)1 << 30)
/* What a kept chunk costs beside its samples. */
#define ENTRY_BYTES 128
/* Chunks on a grid are pasted as they are decoded. Tiles wait, to be pasted in their order. */
#define GRID_BATCH 4096
#define TILE_BATCH 16

typedef struct {
    int64_t index, size;
    uint8_t *bytes;
    GList link;
} Entry;

struct SlChunked {
    SlChunkLayout layout;
    char *subject;
    GHashTable *entries; /* by index */
    GQueue recent;       /* the last used first */
    int64_t cached_bytes;
};

typedef struct {
    SlChunkRequest request;
    SlSpan part[SL_MAX_RANK]; /* that the read covers */
    bool is_cached, will_be_cached;
} Piece;

typedef struct {
    SlChunked *array;
    const SlSpan *spans;
    SlStorage storage;
    float *samples;
    bool may_cache;
    GArray *pieces;
} Read;

static _Atomic int64_t all_cached_bytes;

static bool has_room_for(const SlChunked *array, double bytes)
{
    return bytes <=
           (double)MIN(CACHE_BYTES, ALL_CACHES_BYTES - all_cached_bytes + array->cached_bytes);
}

/* 0 if it is empty or too large. */
static int64_t measure_chunk(const SlChunkLayout *layout, const SlChunk *chunk)
{
    int64_t size = (int64_t)sl_dtype_size(layout->storage.dtype);
    for (int axis = 0; axis < layout->axes.rank; axis++) {
        SlSpan span = chunk->spans[axis];
        if (span.count < 1 || span.count > SL_MAX_CHUNK_BYTES / size ||
            span.start < INT64_MIN / 2 || span.start > INT64_MAX / 2)
            return 0;
        size *= span.count;
    }
    return size;
}

static void free_entry(void *data)
{
    g_free(((Entry *)data)->bytes);
    g_free(data);
}

SlChunked *sl_chunked_new(const SlChunkLayout *layout, const char *subject, GError **error)
{
    SlChunked *array = g_new0(SlChunked, 1);
    array->layout = *layout;
    array->subject = g_strdup(subject);
    array->entries = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_entry);
    SlChunk first = {0};
    for (int axis = 0; axis < layout->axes.rank; axis++)
        first.spans[axis].count = layout->chunk_lengths[axis];
    bool is_valid = layout->tiles || measure_chunk(layout, &first) > 0;
    for (guint i = 0; layout->tiles && i < layout->tiles->len; i++)
        is_valid &= measure_chunk(layout, &g_array_index(layout->tiles, SlChunk, i)) > 0;
    if (is_valid)
        return array;
    sl_fail(error, SL_ERROR_DATA, _("%s: a chunk is empty, or larger than 4 GB"), subject);
    sl_chunked_free(array);
    return NULL;
}

void sl_chunked_free(SlChunked *array)
{
    if (!array)
        return;
    if (array->layout.free_data)
        array->layout.free_data(array->layout.data);
    g_clear_pointer(&array->layout.tiles, g_array_unref);
    all_cached_bytes -= array->cached_bytes;
    g_hash_table_unref(array->entries);
    g_free(array->subject);
    g_free(array);
}

/* Steps through the spans' first `rank` axes in C order; false after the last place. */
static bool advance(int64_t *place, const SlSpan *spans, int rank)
{
    for (int axis = rank - 1; axis >= 0; axis--) {
        if (++place[axis] < sl_span_end(spans[axis]))
            return true;
        place[axis] = spans[axis].start;
    }
    return false;
}

static int64_t offset_in(const SlSpan *spans, const int64_t *place, int rank)
{
    int64_t offset = 0;
    for (int axis = 0; axis < rank; axis++)
        offset = offset * spans[axis].count + place[axis] - spans[axis].start;
    return offset;
}

static void fill(const Read *read, float *samples, int64_t count)
{
    double value = read->array->layout.fill;
    float sample = read->storage.gives_residuals ? sl_residual(value) : (float)value;
    for (int64_t i = 0; i < count; i++)
        samples[i] = sample;
}

/* In runs along the last axis, and along those before it as far as both sides are contiguous. */
static void paste(const Read *read, const Piece *piece)
{
    const SlSpan *chunk = piece->request.chunk.spans, *part = piece->part;
    int rank = read->array->layout.axes.rank, outer = rank - 1;
    int64_t run = part[outer].count, place[SL_MAX_RANK] = {0};
    while (outer > 0 && part[outer].count == chunk[outer].count &&
           part[outer].count == read->spans[outer].count)
        run *= part[--outer].count;
    for (int axis = 0; axis < rank; axis++)
        place[axis] = part[axis].start;
    int64_t width = (int64_t)sl_dtype_size(read->storage.dtype);
    do {
        float *samples = read->samples + offset_in(read->spans, place, rank);
        if (piece->request.is_absent)
            fill(read, samples, run);
        else
            sl_decode(read->storage, piece->request.bytes + offset_in(chunk, place, rank) * width,
                      1, run, samples);
    } while (advance(place, part, outer));
}

static bool read_piece(const void *data, int64_t index, GError **error)
{
    const Read *read = data;
    const SlChunkLayout *layout = &read->array->layout;
    Piece *piece = &g_array_index(read->pieces, Piece, index);
    SlChunkRequest *request = &piece->request;
    if (!piece->is_cached) {
        request->bytes = sl_try_allocate(request->size, 1, read->array->subject, error);
        if (!request->bytes || !layout->decode(layout->data, request, error))
            return false;
    }
    if (layout->tiles)
        return true;
    paste(read, piece);
    if (!piece->is_cached && (!piece->will_be_cached || request->is_absent))
        g_clear_pointer(&request->bytes, g_free);
    return true;
}

static void keep(SlChunked *array, SlChunkRequest *request)
{
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){request->index,
                     request->size + ENTRY_BYTES,
                     g_steal_pointer(&request->bytes),
                     {.data = entry}};
    g_hash_table_insert(array->entries, &entry->index, entry);
    g_queue_push_head_link(&array->recent, &entry->link);
    array->cached_bytes += entry->size;
    all_cached_bytes += entry->size;
}

static bool read_batch(Read *read, GError **error)
{
    SlChunked *array = read->array;
    bool done = sl_run_tasks(read->pieces->len, read_piece, read, error);
    for (guint i = 0; i < read->pieces->len; i++) {
        Piece *piece = &g_array_index(read->pieces, Piece, i);
        if (done && array->layout.tiles && !piece->request.is_absent)
            paste(read, piece);
        if (done && piece->will_be_cached && !piece->request.is_absent)
            keep(array, &piece->request);
        if (!piece->is_cached)
            g_free(piece->request.bytes);
    }
    g_array_set_size(read->pieces, 0);
    while (array->cached_bytes > CACHE_BYTES) {
        Entry *oldest = g_queue_pop_tail_link(&array->recent)->data;
        array->cached_bytes -= oldest->size;
        all_cached_bytes -= oldest->size;
        g_hash_table_remove(array->entries, &oldest->index);
    }
    return done;
}

/* False if the read does not touch the chunk. */
static bool plan_piece(const Read *read, int64_t index, const SlChunk *chunk, Piece *piece)
{
    const SlChunkLayout *layout = &read->array->layout;
    int rank = layout->axes.rank;
    int64_t first[SL_MAX_RANK] = {0}, last[SL_MAX_RANK] = {0};
    bool is_used_up = true;
    *piece = (Piece){.request = {.index = index, .chunk = *chunk}};
    for (int axis = 0; axis < rank; axis++) {
        SlSpan own = chunk->spans[axis], wanted = read->spans[axis];
        first[axis] = MAX(own.start, wanted.start);
        last[axis] = MIN(sl_span_end(own), sl_span_end(wanted)) - 1;
        if (last[axis] < first[axis])
            return false;
        piece->part[axis] = (SlSpan){first[axis], last[axis] - first[axis] + 1};
        is_used_up &= first[axis] == MAX(own.start, 0) &&
                      last[axis] + 1 == MIN(sl_span_end(own), layout->axes.lengths[axis]);
    }
    piece->request.size = measure_chunk(layout, chunk);
    piece->will_be_cached = read->may_cache && !is_used_up;
    int64_t width = (int64_t)sl_dtype_size(layout->storage.dtype);
    int64_t start = offset_in(chunk->spans, first, rank) * width;
    piece->request.wanted =
        piece->will_be_cached
            ? (SlSpan){0, piece->request.size}
            : (SlSpan){start, (offset_in(chunk->spans, last, rank) + 1) * width - start};
    return true;
}

static bool add_piece(Read *read, int64_t index, const SlChunk *chunk, GError **error)
{
    SlChunked *array = read->array;
    Piece piece;
    if (!plan_piece(read, index, chunk, &piece))
        return true;
    Entry *entry = g_hash_table_lookup(array->entries, &index);
    if (entry) {
        piece.request.bytes = entry->bytes;
        piece.is_cached = true;
        piece.will_be_cached = false;
        g_queue_unlink(&array->recent, &entry->link);
        g_queue_push_head_link(&array->recent, &entry->link);
    }
    g_array_append_val(read->pieces, piece);
    return read->pieces->len < (array->layout.tiles ? TILE_BATCH : GRID_BATCH) ||
           read_batch(read, error);
}

/* Chunks are kept only if all of the read's fit: else each would leave before its next use. */
static bool read_grid(Read *read, GError **error)
{
    const SlChunkLayout *layout = &read->array->layout;
    int rank = layout->axes.rank;
    SlSpan grid[SL_MAX_RANK] = {0}, touched[SL_MAX_RANK] = {0};
    int64_t place[SL_MAX_RANK] = {0};
    double bytes = (double)sl_dtype_size(layout->storage.dtype);
    for (int axis = 0; axis < rank; axis++) {
        int64_t length = layout->chunk_lengths[axis];
        place[axis] = read->spans[axis].start / length;
        touched[axis] =
            (SlSpan){place[axis], (sl_span_end(read->spans[axis]) - 1) / length + 1 - place[axis]};
        grid[axis].count = (layout->axes.lengths[axis] - 1) / length + 1;
        bytes *= (double)touched[axis].count * (double)length;
    }
    read->may_cache = has_room_for(read->array, bytes);
    do {
        SlChunk chunk = {0};
        for (int axis = 0; axis < rank; axis++)
            chunk.spans[axis] =
                (SlSpan){place[axis] * layout->chunk_lengths[axis], layout->chunk_lengths[axis]};
        if (!add_piece(read, offset_in(grid, place, rank), &chunk, error))
            return false;
    } while (advance(place, touched, rank));
    return true;
}

static bool read_tiles(Read *read, GError **error)
{
    const SlChunkLayout *layout = &read->array->layout;
    const SlChunk *tiles = (const void *)layout->tiles->data;
    double bytes = 0;
    Piece piece;
    for (guint i = 0; i < layout->tiles->len; i++)
        bytes += plan_piece(read, i, &tiles[i], &piece) ? (double)piece.request.size : 0;
    read->may_cache = has_room_for(read->array, bytes);
    fill(read, read->samples, sl_axes_count(&layout->axes, read->spans));
    for (guint i = 0; i < layout->tiles->len; i++)
        if (!add_piece(read, i, &tiles[i], error))
            return false;
    return true;
}

bool sl_chunked_read(SlChunked *array, const SlSpan *spans, bool gives_residuals, float *samples,
                     GError **error)
{
    const SlChunkLayout *layout = &array->layout;
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    Read read = {array, spans, layout->storage, .pieces = pieces};
    read.samples = samples;
    read.storage.gives_residuals = gives_residuals;
    return (!layout->check || layout->check(layout->data, error)) &&
           (layout->tiles ? read_tiles(&read, error) : read_grid(&read, error)) &&
           read_batch(&read, error);
}

typedef struct {
    SlSourceClass class;
    SlChunked *array;
} State;

static bool read_value_spans(const void *array, const SlSpan *spans, float *stored, GError **error)
{
    return sl_chunked_read((SlChunked *)array, spans, false, stored, error);
}

static bool read_residual_spans(const void *array, const SlSpan *spans, float *stored,
                                GError **error)
{
    return sl_chunked_read((SlChunked *)array, spans, true, stored, error);
}

static bool read_values(SlSource *source, SlBox box, float *samples, GError **error)
{
    SlChunked *array = ((State *)source->state)->array;
    return sl_axes_read(&array->layout.axes, box, read_value_spans, array, source->name, samples,
                        error);
}

static bool read_residuals(SlSource *source, SlBox box, float *samples, GError **error)
{
    SlChunked *array = ((State *)source->state)->array;
    return sl_axes_read(&array->layout.axes, box, read_residual_spans, array, source->name, samples,
                        error);
}

static bool read_part(SlSource *source, SlBox box, SlSpan channels, SlSpan columns, float *samples,
                      GError **error)
{
    SlChunked *array = ((State *)source->state)->array;
    return sl_axes_read_part(&array->layout.axes, box, channels, columns, read_value_spans, array,
                             source->name, samples, error);
}

/* Of tiles, the first stands for all. */
static SlAxes find_usual_chunk(const SlChunkLayout *layout)
{
    SlAxes chunk = layout->axes;
    for (int axis = 0; axis < chunk.rank; axis++)
        if (!layout->tiles)
            chunk.lengths[axis] = layout->chunk_lengths[axis];
        else if (layout->tiles->len > 0)
            chunk.lengths[axis] = g_array_index(layout->tiles, SlChunk, 0).spans[axis].count;
    return chunk;
}

static void free_state(void *state)
{
    sl_chunked_free(((State *)state)->array);
    g_free(state);
}

SlSource *sl_chunked_open(const char *format, const char *name, const SlChunkLayout *layout,
                          GError **error)
{
    SlChunked *array = sl_chunked_new(layout, name, error);
    if (!array)
        return NULL;
    State *state = g_new(State, 1);
    *state = (State){{format, read_values, free_state, read_residuals}, array};
    g_autoptr(SlSource) source = sl_source_new(&state->class, name, state);
    source->dtype = layout->storage.dtype;
    source->info.shape = sl_axes_shape(&layout->axes);
    SlAxes chunk = find_usual_chunk(layout);
    sl_source_offer_parts(source, read_part, &chunk);
    return sl_shape_check(source->info.shape, name, error) ? g_steal_pointer(&source) : NULL;
}
