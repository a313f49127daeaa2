/* The images of a file that has several, with what it takes to open one of them. */
#pragma once

#include "core/io/common/datasets.h"
#include "core/session/workspace.h"

typedef struct {
    char *path;
    GPtrArray *datasets; /* SlDatasetInfo */
    SlLocation *opened;  /* with the options of the attempt */
    char *chosen;        /* the data set that was asked for, or NULL */
    uint64_t serial;     /* of the source that was opened; 0 if none was */
    char *cause;         /* why none was, unless it is only that there are several */
} SlDatasetList;

/* After an attempt to open the file, which gave `source` or `error`. NULL if there is no choice. */
SlDatasetList *sl_dataset_list_new(const char *path, const SlOpenOptions *options,
                                   const SlSource *source, const GError *error);
SlDatasetList *sl_dataset_list_ref(SlDatasetList *list);
void sl_dataset_list_unref(SlDatasetList *list);
