/* An array that is stored in pieces. A read decodes only those that it touches, on several threads,
 * and keeps those of which a part is left for later reads. */
#pragma once

#include "core/data/source.h"
#include "core/io/common/axes.h"
#include "core/io/common/decode.h"

#define SL_MAX_CHUNK_BYTES ((int64_t)1 << 32)

/* Its samples are packed in the order of the array's axes. It may reach past the array's edges. */
typedef struct {
    SlSpan spans[SL_MAX_RANK];
} SlChunk;

typedef struct {
    int64_t index; /* in the list of tiles, or on the grid in C order */
    SlChunk chunk;
    uint8_t *bytes; /* to be filled */
    int64_t size;   /* of the whole chunk, in bytes */
    SlSpan wanted;  /* the bytes that will be used; a codec may leave out the others */
    bool is_absent; /* set in place of filling, for a chunk that was never written */
} SlChunkRequest;

typedef struct {
    SlAxes axes;
    SlStorage storage;
    /* Either a regular grid of chunks with these lengths, */
    int64_t chunk_lengths[SL_MAX_RANK];
    /* or an array of SlChunk that lie anywhere, of which later ones cover earlier ones. */
    GArray *tiles;
    double fill; /* where nothing is stored; NaN makes those pixels invalid */

    /* Called from several threads at once. */
    bool (*decode)(const void *data, SlChunkRequest *request, GError **error);
    /* Optional, before each read: fails if the file has changed. */
    bool (*check)(const void *data, GError **error);
    void *data;
    GDestroyNotify free_data; /* optional */
} SlChunkLayout;

typedef struct SlChunked SlChunked;

/* Takes `data` and `tiles`, also when it fails, as it does for empty or oversized chunks. */
SlChunked *sl_chunked_new(const SlChunkLayout *layout, const char *subject, GError **error);
void sl_chunked_free(SlChunked *array);

/* Fills `samples` with the spans, packed in the order of the axes. Calls must not overlap. */
bool sl_chunked_read(SlChunked *array, const SlSpan *spans, bool gives_residuals, float *samples,
                     GError **error);

/* The same as a source, with its shape and type set. `format` is static, and the axes are named. */
SlSource *sl_chunked_open(const char *format, const char *name, const SlChunkLayout *layout,
                          GError **error);
