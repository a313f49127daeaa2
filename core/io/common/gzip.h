/* Files that were packed whole with gzip. */
#pragma once

#include "core/io/common/file.h"

bool sl_file_is_gzip(const SlFile *file);

/* From now on the file reads as its content, or with `start_only` as enough to recognise it by. */
bool sl_file_unpack(SlFile *file, bool start_only, GError **error);
