/* Encapsulated pixels (PS3.5, A.4): each frame is compressed alone, and cut into fragments. */
#pragma once

#include "core/io/formats/dicom/dicom.h"

typedef struct {
    GArray *spans;  /* SlSpan, in the file */
    GArray *firsts; /* guint: the first fragment of each frame, and then their number */
} SlDicomFragments;

static inline bool sl_dicom_is_compressed(const SlDicomHeader *header)
{
    return header->pixels.count == UINT32_MAX;
}

/* Refuses a transfer syntax that is not read, by its name. */
bool sl_dicom_check_syntax(const SlDicomHeader *header, GError **error);

/* Clear them whether this fails or not. */
bool sl_dicom_fragments_find(SlDicomFragments *fragments, const SlDicomHeader *header,
                             int64_t frames, GError **error);
void sl_dicom_fragments_clear(SlDicomFragments *fragments);

/* The samples as (y, x, c). *is_ybr tells whether the codec left colours as luma and chroma. */
uint8_t *sl_dicom_decompress(const SlDicomFragments *fragments, const SlDicomHeader *header,
                             int64_t frame, bool *is_ybr, GError **error);
