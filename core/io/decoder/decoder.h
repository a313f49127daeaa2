/* Calls the libraries that run in a process of their own, slicelens-decoder: they abort or crash on
 * some damaged files, and take long to load. Processes start on first use, one for each thread that
 * calls at a time, and end with this one. */
#pragma once

#include "core/io/common/file.h"
#include "core/io/decoder/protocol.h"

/* Takes floating `arguments`, which may be NULL. `format` names the data in messages. Clear
 * `decoded` whether this fails or not. */
bool sl_decoder_run(SlDecoderJob job, const SlFile *file, GVariant *arguments, const char *format,
                    SlDecoded *decoded, GError **error);
