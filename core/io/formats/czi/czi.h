/* Zeiss's CZI (ZISRAW): segments that hold a directory, sub-blocks of pixels, and XML. */
#pragma once

#include "core/data/source.h"
#include "core/io/common/cursor.h"
#include "core/io/common/tags.h"

#define SL_CZI "CZI"

/* The dimensions beside X, Y, Z, C, T and M: scene, block, view, illumination, rotation, phase. */
#define SL_CZI_SCENE_LETTERS "SBVIRH"
#define SL_CZI_SCENE_DIMENSIONS 6

/* A sub-block of full resolution. */
typedef struct {
    int64_t offset; /* of its segment */
    int pixel_type, compression;
    SlSpan t, z, c, y, x;
    int64_t tile; /* M: tiles of higher numbers lie on top */
    int64_t scene[SL_CZI_SCENE_DIMENSIONS];
} SlCziBlock;

typedef struct {
    int64_t directory, metadata, attachments; /* offsets of segments, or 0 */
} SlCziHeader;

SlCziHeader sl_czi_read_header(const SlFile *file);

/* Puts the cursor at the data of the segment, which must have this name. */
bool sl_czi_enter(SlCursor *cursor, int64_t offset, const char *name, GError **error);

/* SlCziBlock, at least one. The lower levels of a pyramid are left out. */
GArray *sl_czi_read_directory(const SlFile *file, GError **error);

/* SL_DTYPE_AUTO for a type that is not read. Colour types have 3 channels. */
SlDtype sl_czi_dtype(int pixel_type);
int sl_czi_channels(int pixel_type);

/* Fails for a pixel type, compression or shape that is not read. */
bool sl_czi_check_block(const SlCziBlock *block, const char *path, GError **error);

/* Fills in at least the `wanted` bytes of the samples, with colours as planes of red, green, blue.
 */
bool sl_czi_read_block(const SlFile *file, const SlCziBlock *block, SlSpan wanted, uint8_t *samples,
                       GError **error);

SlTag *sl_czi_read_metadata(const SlFile *file, GError **error);

/* "" if it has none. */
const char *sl_czi_scene_name(const SlTag *metadata, int64_t scene);

/* `channels` has the file's numbers, as int64_t, of those in the source. */
void sl_czi_calibrate(SlSource *source, const SlFile *file, const SlTag *metadata,
                      const GArray *channels);
