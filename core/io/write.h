/* Writes values slab by slab, and pictures. The caller commits the output. */
#pragma once

#include "core/io/common/sink.h"
#include "core/io/formats/formats.h"

typedef struct SlWriter SlWriter;

SlWriter *sl_writer_new(SlOutput *output, const SlFormat *format, const SlImageInfo *info,
                        SlEncoding encoding, GError **error);

/* Adds whole slices in (t, z) order, each as (c, y, x): uint32 for labels, else float32. */
bool sl_writer_append(SlWriter *writer, const void *samples, int64_t slices, GError **error);
int64_t sl_writer_count_slices(const SlWriter *writer);

/* To be filled in before the end; NULL unless the encoding has one. */
SlValidRegion *sl_writer_valid_region(const SlWriter *writer);

/* Whole slices of the raw intensities, where the encoding names them and the format holds them.
 * They may come in any order, and from any thread. */
bool sl_writer_takes_raw(const SlWriter *writer);
bool sl_writer_put_raw(SlWriter *writer, SlBox box, const float *samples, GError **error);

bool sl_writer_finish(SlWriter *writer, GError **error);
void sl_writer_free(SlWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlWriter, sl_writer_free)
