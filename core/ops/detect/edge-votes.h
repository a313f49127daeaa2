/* What the Hough transforms share. */
#pragma once

#include "core/engine/run.h"

/* For prepare(): pixels without data will not vote. */
void sl_node_prepare_votes(SlNode *node);

/* Refuses a plane of the input, with so many pixels that are not 0, if those cannot be edges. */
SlStatus sl_check_edges(SlRun *run, const float *plane, int64_t voters);
