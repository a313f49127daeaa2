/* The text that an exported PNG or TIFF carries: its recipe. */
#pragma once

#define SL_EMBEDDED_PNG_KEYWORD "slicelens-recipe" /* of an iTXt chunk before the pixels */
#define SL_EMBEDDED_TIFF_TAG 65310 /* of the first directory; in the private range */
