/* Compressed files, or parts of them, which are unpacked into the temporary folder. */
#pragma once

#include "core/io/common/file.h"

bool sl_file_is_gzip(const SlFile *file);

/* From now on the file reads as its content, or with `start_only` as enough to recognise it by. */
bool sl_file_unpack(SlFile *file, bool start_only, GError **error);

/* An empty temporary file that stands for `origin` in messages and in checks for changes. */
SlFile *sl_file_new_copy(const SlFile *origin, GError **error);
bool sl_file_append(SlFile *copy, const void *bytes, int64_t size, GError **error);

/* Such a copy, of what the zlib, gzip or bzip2 streams from `offset` on hold. It stops once it has
 * more than `enough` bytes. */
SlFile *sl_file_unpack_from(const SlFile *file, int64_t offset, int64_t enough, GError **error);
