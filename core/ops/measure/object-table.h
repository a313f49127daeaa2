/* For the steps that work from the table of measured objects. */
#pragma once

#include "core/engine/run.h"
#include "kernels/measure/label-map.h"

/* Its row in the operation's inputs. */
#define SL_OBJECTS_INPUT                                                                           \
    {                                                                                              \
        "objects", NULL                                                                            \
    }

/* The step whose table lists the objects of `labels`, or NULL. */
const SlNode *sl_find_object_list(const SlNode *labels);

/* For prepare(): takes that step, or else a `measure` of the input. A mask becomes its labels. */
bool sl_node_open_objects(SlNode *node, GError **error);

/* The same for a step that gives each object a new label or value. */
bool sl_node_prepare_object_map(SlNode *node, GError **error);

/* Its rows are in the order of time, then of label. */
SlStatus sl_run_fetch_objects(SlRun *run, SlTable **table);

/* The rows of one time point, or all if there is no such column. */
SlSpan sl_rows_of_time(const SlTable *table, int64_t t);

/* Fails, and lists the columns, if there is none of that name. */
SlStatus sl_run_find_column(SlRun *run, const SlTable *table, const char *key, const char *name,
                            int *column);

/* For run(): gives each object its pair's word. The pairs are on the host, by rising label. */
SlStatus sl_run_map_objects(SlRun *run, const SlLabelPair *pairs, int64_t count);
