/* One function for each SlDecoderJob. None needs to free anything after a failure, which ends the
 * process. */
#pragma once

#include "core/io/decoder/protocol.h"

G_BEGIN_DECLS

typedef struct {
    const uint8_t *bytes; /* the whole file */
    int64_t size;
    GVariant *arguments;
} SlJob;

/* Allocates result->bytes. It answers by itself, and ends the process, if memory is short. */
uint8_t *sl_job_allocate(SlDecoded *result, int64_t size);

/* Raises the limits on memory and time for a result of so many bytes. */
void sl_job_expect(int64_t size);

bool sl_job_has_span(const SlJob *job, int64_t offset, int64_t size);

/* These may leave result->values floating. */
bool sl_decode_bmp(const SlJob *job, SlDecoded *result);
bool sl_decode_cbf(const SlJob *job, SlDecoded *result);
bool sl_decode_dicom_header(const SlJob *job, SlDecoded *result);
bool sl_decode_dicom_frame(const SlJob *job, SlDecoded *result);
bool sl_decode_jpeg_xr(const SlJob *job, SlDecoded *result);
bool sl_decode_ole_streams(const SlJob *job, SlDecoded *result);

G_END_DECLS
