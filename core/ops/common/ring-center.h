/* The centre of the steps that work about one: typed, found from rings, or taken over. */
#pragma once

#include "core/engine/run.h"

/* As in SlRingSums. */
typedef struct {
    SlPoint center;
    double lean_x, lean_y;
} SlRingGeometry;

/* The row of a parameter table; the argument is its help. */
#define SL_CENTER_PARAM(P, text)                                                                   \
    P(POINT, center, "center", .label = N_("Centre"), .initial = "auto", .allows_auto = true,      \
      .method = "rings", .min = -1e7, .max = 1e7, .slider_min = 0, .slider_max = 1024,             \
      .is_length = true, .help = (text))

/* For prepare(), once the mask is open if there is one. `auto` takes what the latest step on the
 * same pixels has found from rings, and else gives NaN. `is_found` tells whether rings gave it. */
bool sl_node_resolve_center(SlNode *node, SlRingGeometry *geometry, bool *is_found, GError **error);

/* A pixel's height over its width. */
double sl_pixel_aspect(const SlImageInfo *info);

/* Adds the values center_x and center_y. */
void sl_run_report_center(SlRun *run, SlPoint center);
