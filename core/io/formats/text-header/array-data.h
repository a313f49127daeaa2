/* The samples that a header of text describes, as in NRRD and MetaImage. */
#pragma once

#include "core/io/common/cursor.h"
#include "core/io/common/raw.h"
#include "core/io/common/tags.h"

typedef enum {
    SL_ARRAY_RAW,
    SL_ARRAY_PACKED, /* with zlib, gzip or bzip2 */
    SL_ARRAY_DECIMAL,
    SL_ARRAY_HEX,
} SlArrayCoding;

typedef struct {
    SlAxes axes;
    SlStorage storage;
    SlArrayCoding coding;
    /* Skipped in each file in this order; `content_bytes` after unpacking. If that is -1, the
     * samples are the last bytes. */
    int64_t lines, file_bytes, content_bytes;
} SlArrayData;

/* `place` says where the samples are: NULL for "at the cursor"; a file's name; "LIST" for names on
 * the lines from the cursor on; or "slice%03d.raw FIRST LAST STEP". `format` is static. */
SlSource *sl_array_data_open(const char *format, SlCursor *header, const char *place,
                             const SlArrayData *data, GError **error);

/* At the header's first line, behind any byte-order mark. */
SlCursor sl_header_start(const SlFile *file);

/* The words between spaces and tabs. NULL gives none. */
GStrv sl_header_words(const char *text);

/* The word as a number, or NaN; and as a whole number, or `otherwise`. */
double sl_word_number(const char *word);
int64_t sl_word_integer(const char *word, int64_t otherwise);

/* A field's whole number: `otherwise` if it is absent, and INT64_MIN if it is something else. */
int64_t sl_header_integer(const SlTag *fields, const char *name, int64_t otherwise);

/* False if one of its words is no number. "nan" counts as one. */
bool sl_header_has_numbers(const char *text);
