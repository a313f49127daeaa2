#include "core/io/decoder/program/jobs.h"

#include <JXRGlue.h>

bool sl_decode_jpeg_xr(const SlJob *job, SlDecoded *result)
{
    gint64 offset, size, width, height, row_bytes;
    g_variant_get(job->arguments, "(xxxxx)", &offset, &size, &width, &height, &row_bytes);
    struct WMPStream *stream;
    PKImageDecode *decoder;
    if (!sl_job_has_span(job, offset, size) ||
        Failed(CreateWS_Memory(&stream, (void *)(job->bytes + offset), size)) ||
        Failed(PKImageDecode_Create_WMP(&decoder)) || Failed(decoder->Initialize(decoder, stream)))
        return false;
    PKPixelInfo format = {.pGUIDPixFmt = &decoder->guidPixFormat};
    if (Failed(PixelFormatLookup(&format, LOOKUP_FORWARD)) || decoder->uWidth != width ||
        decoder->uHeight != height || format.cbitUnit * width != 8 * row_bytes)
        return false;
    PKRect whole = {0, 0, (I32)width, (I32)height};
    if (Failed(decoder->Copy(decoder, &whole, sl_job_allocate(result, height * row_bytes),
                             (U32)row_bytes)))
        return false;
    result->values = g_variant_new_boolean((format.grBit & PK_pixfmtBGR) != 0);
    decoder->Release(&decoder);
    stream->Close(&stream);
    return true;
}
