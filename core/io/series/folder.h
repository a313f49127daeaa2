/* A folder of numbered images as one stack, with the flats, darks and angles that lie with them. */
#pragma once

#include "core/data/source.h"
#include "core/io/common/open-options.h"

SlSource *sl_folder_open(const char *path, const SlOpenOptions *options, GError **error);
