/* A source seen with its axes under other letters. */
#pragma once

#include "core/data/source.h"
#include "core/io/common/axes.h"

/* `letters` name the axes longer than 1, and Y and X; colour channels come last unless
 * the letters end in YX. */
SlSource *sl_source_relabel(SlSource *inner, const char *letters, GError **error);

/* The same where `letters` name the `stored` axes, which give the source's shape. */
SlSource *sl_source_relabel_axes(SlSource *inner, const SlAxes *stored, const char *letters,
                                 GError **error);
