/* The header of MRC2014 and its forerunners. */
#pragma once

#include "core/io/common/decode.h"
#include "core/io/common/format.h"

#define SL_MRC_HEADER_SIZE 1024
#define SL_MRC_LABELS 10
#define SL_MRC_LABEL_SIZE 80
/* The first label of our own files. The others hold the text of meaning.h, with | for line ends. */
#define SL_MRC_OWN_LABEL "Slicelens"
#define SL_MRC_VOLUME_STACK 400 /* added to the space group */

/* Positions in the header, in words of 4 bytes. */
enum {
    SL_MRC_LENGTHS = 0, /* columns, rows, sections */
    SL_MRC_MODE = 3,
    SL_MRC_INTERVALS = 7, /* of the cell along X, Y and Z */
    SL_MRC_CELL = 10,     /* its lengths in angstroms, then its angles */
    SL_MRC_AXES = 16,     /* which of these, from 1, the columns, rows and sections run along */
    SL_MRC_RANGE = 19,    /* minimum, maximum and mean */
    SL_MRC_SPACE_GROUP = 22,
    SL_MRC_EXTENSION_SIZE = 23,
    SL_MRC_EXTENSION_TYPE = 26,
    SL_MRC_VERSION = 27,
    SL_MRC_RECORD = 32, /* two numbers of 16 bits that describe a section's part of the extension */
    SL_MRC_IMOD_STAMP = 38,
    SL_MRC_IMOD_FLAGS = 39,
    SL_MRC_SIGNATURE = 52,
    SL_MRC_MACHINE = 53,
    SL_MRC_DEVIATION = 54,
    SL_MRC_LABEL_COUNT = 55,
    SL_MRC_FIRST_LABEL = 56,
};

typedef struct {
    uint8_t words[SL_MRC_FIRST_LABEL][4];
    char labels[SL_MRC_LABELS * SL_MRC_LABEL_SIZE];
    bool is_big_endian;
} SlMrcHeader;

static inline int64_t sl_mrc_word(const SlMrcHeader *header, int index)
{
    return sl_decode_unsigned(header->words[index], 4, header->is_big_endian);
}

/* Makes the source a scan if it is a tilt series. */
bool sl_mrc_attach_tilts(SlSource *source, const SlFile *file, const SlMrcHeader *header,
                         GError **error);

extern const SlSinkClass sl_mrc_sink;
