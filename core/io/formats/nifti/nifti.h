/* What reading and writing NIfTI share. */
#pragma once

#include "core/io/common/sink.h"

#include <nifti2_io.h>

/* Between the header and its extensions. Its first byte says whether there are any. */
#define SL_NIFTI_EXTENDER_BYTES 4

/* SL_DTYPE_AUTO, or DT_UNKNOWN, if there is no such type. */
SlDtype sl_nifti_dtype(int code);
int sl_nifti_code(SlDtype dtype);

extern const SlSinkClass sl_nifti_sink;
