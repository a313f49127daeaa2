/* What passes between a reader and slicelens-decoder, on the stream socket that is its stdin.
 *
 * A message is an SlMessageHeader, a serialised GVariant of type "v", and then bytes. A request
 * also carries the descriptor of the file, and has no bytes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

G_BEGIN_DECLS

/* With the types of the arguments and of the values that come back. Offsets are in the file. */
typedef enum {
    /* (the size of the headers and full tables, where the pixels start) as "(xx)" to (width,
     * height, samples) as "(xxx)"; the bytes are (y, x, c). */
    SL_DECODE_BMP,
    /* () to (arrays, depth, height, width, NumPy's kind, size, header, pixel width, pixel height,
     * undefined value or NaN, whether it is big-endian) as "(xxxxyx^aydddb)"; the bytes are the
     * first array. */
    SL_DECODE_CBF,
    /* (sequences to enter, tags to keep, whether pixels are wanted) as "(auaub)" to (elements,
     * offset and length of the pixels, 'W' for words or 'F' for reals, whether they are big-endian)
     * as "(a(uay)xxyb)". Values have this machine's byte order. Each item of a sequence is
     * announced by an element with the sequence's tag. The offset is -1 where the pixels are the
     * bytes, and 0 if there are none. */
    SL_DECODE_DICOM_HEADER,
    /* (transfer syntax, photometric interpretation, columns, rows, samples, bits allocated, bits
     * stored, whether signed, the offset and size of each fragment) as "(ssiiiiiia(xx))" to whether
     * the colours are YBR as "b"; the bytes are (y, x, c). */
    SL_DECODE_DICOM_FRAME,
    /* (offset, size, width, height, bytes of a row) as "(xxxxx)" to whether blue comes first as
     * "b"; the bytes are (y, x, c). */
    SL_DECODE_JPEG_XR,
    /* (paths of streams, offset, size) as "(asxx)" to the size of each stream, or -1, as "ax"; the
     * bytes are as much of that span as each has. */
    SL_DECODE_OLE_STREAMS,
} SlDecoderJob;

typedef enum {
    SL_DECODER_DONE,
    SL_DECODER_DAMAGED,
    SL_DECODER_OUT_OF_MEMORY,
} SlDecoderStatus;

typedef struct {
    int64_t code; /* the job, or the status */
    int64_t values_size, bytes_size;
} SlMessageHeader;

typedef struct {
    GVariant *values;
    uint8_t *bytes; /* g_free */
    int64_t size;
} SlDecoded;

void sl_decoded_clear(SlDecoded *decoded);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlDecoded, sl_decoded_clear)

/* `descriptor` is -1 for none. Fails if the other side is gone. */
bool sl_message_send(int socket, int64_t code, int descriptor, const SlDecoded *content);

/* `descriptor` may be NULL. Gives SL_DECODER_DAMAGED if the other side is gone. */
SlDecoderStatus sl_message_receive(int socket, int64_t *code, int *descriptor, SlDecoded *content);

G_END_DECLS
