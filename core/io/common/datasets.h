/* The images of a file that may hold several: data sets, scenes, series or pages. */
#pragma once

#include "core/data/source.h"
#include "core/io/common/axes.h"

#define SL_DATASETS_IN_MESSAGE 6

typedef struct {
    char *path;    /* its name, for SlOpenOptions.dataset */
    char *lengths; /* "181 x 2 x 640" */
    SlAxes axes;
    SlDtype dtype;
} SlDatasetInfo;

/* Of SlDatasetInfo pointers. */
GPtrArray *sl_datasets_new(void);

/* Adds a scene. Its name may be NULL or any bytes, and gets the scene's number unless it is unique.
 */
void sl_datasets_add(GPtrArray *datasets, const char *name, SlShape shape, SlDtype dtype);

/* Adds an array under exactly this name, with its lengths as stored. */
void sl_datasets_add_array(GPtrArray *datasets, const char *name, const SlAxes *axes,
                           SlDtype dtype);

bool sl_datasets_has(const GPtrArray *datasets, const char *name);

/* The first few, with their sizes, for a message. */
char *sl_datasets_describe(const GPtrArray *datasets);

/* The index of the one with this name or number; 0 for NULL. It fails, with -1, if there is none.
 */
int64_t sl_datasets_choose(const GPtrArray *datasets, const char *wanted, const char *subject,
                           GError **error);

/* Tells of the others, if there are any and `wanted` is NULL. */
void sl_source_warn_of_datasets(SlSource *source, const GPtrArray *datasets, const char *wanted);
