/* Files of one shape as one image. Each is opened only while it is read. */
#pragma once

#include "core/data/source.h"

/* Single images become slices; stacks become time points. `format` is static. If the first file
 * draws on the others by itself, that image is returned. */
SlSource *sl_stack_open(const char *format, const char *name, GPtrArray *paths, GError **error);

/* The files along each axis. */
typedef struct {
    int64_t t, z, c;
} SlStackGrid;

typedef struct {
    SlStackGrid grid;     /* of paths in that order; all 0 for the usual arrangement */
    bool needs_one_type;  /* files of another type than the first are an error */
    bool needs_one_scale; /* and so are those of another pixel size */
} SlStackRules;

SlSource *sl_stack_open_with(const char *format, const char *name, GPtrArray *paths,
                             SlStackRules rules, GError **error);
