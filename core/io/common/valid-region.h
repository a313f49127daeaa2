/* A valid region as files hold it: one bit a pixel, compressed slice by slice.
 *
 * The bytes are a signature of 16, their total number and that of the planes (uint64), the size of
 * each plane (uint32), and the planes as Zstandard frames. There is one plane for all slices, or
 * one for each in (t, z) order. A size of 0 stands for a plane that is valid throughout, and the
 * largest size for the same as the one before. Each row fills whole 32-bit words from the low bit.
 */
#pragma once

#include "core/data/source.h"
#include "core/io/common/file.h"

typedef struct SlValidRegion SlValidRegion;

static inline int64_t sl_valid_row_words(int64_t width)
{
    return (width + 31) / 32;
}

/* Valid throughout. Messages start with `subject`. */
SlValidRegion *sl_valid_region_new(SlShape shape, const char *subject, GError **error);
void sl_valid_region_free(SlValidRegion *region);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlValidRegion, sl_valid_region_free)

/* Slices are counted in (t, z) order. Several threads may call these two at once. */
bool sl_valid_region_set(SlValidRegion *region, SlSpan slices, const uint32_t *bits,
                         GError **error);
void sl_valid_region_copy(SlValidRegion *to, int64_t to_slice, SlValidRegion *from,
                          int64_t from_slice);

/* Leaves *bytes NULL if every pixel is valid. */
bool sl_valid_region_encode(const SlValidRegion *region, GBytes **bytes, GError **error);
SlValidRegion *sl_valid_region_decode(GBytes *bytes, SlShape shape, const char *subject,
                                      GError **error);

/* Takes over the encoded region of a part that holds these slices of each time point. */
bool sl_valid_region_add_part(SlValidRegion *whole, GBytes *bytes, SlSpan slices,
                              const char *subject, GError **error);

bool sl_file_has_valid_region(const SlFile *file, int64_t offset);

/* These set source->valid. */
bool sl_source_set_valid_region(SlSource *source, GBytes *bytes, GError **error);
bool sl_source_read_valid_region(SlSource *source, const SlFile *file, int64_t offset,
                                 GError **error);
