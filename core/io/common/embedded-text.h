/* The text that an exported PNG or TIFF carries: its recipe. */
#pragma once

#define SL_EMBEDDED_PNG_KEYWORD "slicelens-recipe" /* of an iTXt chunk before the pixels */
#define SL_EMBEDDED_TIFF_TAG 65310 /* of the first directory; in the private range */

/* The same for the text of meaning.h. A line with this key gives the offset of a valid region,
 * which is the end of the file if every pixel is valid. */
#define SL_MEANING_TIFF_TAG 65311
#define SL_MEANING_TIFF_VALID_KEY "valid-region-offset"
