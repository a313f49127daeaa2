/* Means that the user has chosen for some classes of a mixture: "R,G,B;R,G,B". */
#pragma once

#include "core/engine/node.h"
#include "core/ops/segment/mixture-model.h"

bool sl_seeds_check(const char *text, GError **error);

/* For prepare(): a row for each seed, which lasts as long as the node. */
const SlTable *sl_node_open_seeds(SlNode *node, const char *text, int classes, GError **error);

/* Each seed takes over the nearest class that is free, and holds its mean. `seeds` may be NULL. */
void sl_mixture_plant_seeds(SlMixtureModel *model, const SlTable *seeds);
