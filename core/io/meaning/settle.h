/* Settles what a source means, once its reader has said what the file says. */
#pragma once

#include "core/data/source.h"
#include "core/io/common/open-options.h"

/* The source with the options' axes, kind and pixel size, and without alpha. Where neither the
 * options nor the file give a kind, the pixels do. `stored` is of no further use. */
SlSource *sl_source_settle(SlSource *stored, const SlOpenOptions *options, GError **error);
