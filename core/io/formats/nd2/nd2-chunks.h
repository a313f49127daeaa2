/* The container of Nikon's ND2: named chunks, with a map of them at the end. */
#pragma once

#include "core/io/common/cursor.h"
#include "core/io/common/tags.h"

#define SL_ND2_MAGIC "\xda\xce\xbe\x0a"

typedef struct {
    int64_t index, offset;
} SlNd2Frame;

typedef struct {
    SlFile *file;
    /* The contents of ImageAttributes, ImageMetadata and ImageMetadataSeq|0. They point into
     * `tags`, and the last two may be NULL. */
    const SlTag *attributes, *experiment, *picture;
    SlTag *tags;
    GArray *frames; /* SlNd2Frame, by index */
} SlNd2;

SlNd2 *sl_nd2_open(const SlFile *file, GError **error);
void sl_nd2_free(SlNd2 *nd2);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlNd2, sl_nd2_free)

/* Where its time stamp and pixels lie. The count is 0 if the frame was never written. */
bool sl_nd2_find_frame(const SlNd2 *nd2, int64_t index, SlSpan *data, GError **error);

/* The tag inside any that only wrap it. */
const SlTag *sl_nd2_unwrap(const SlTag *tag);
