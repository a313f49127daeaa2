/* The level and the opacity of a volume, where its view leaves them open. */
#pragma once

#include "core/view/scene.h"

/* Needs the range. The view's look then has a level and at least one point of opacity, if its mode
 * uses them. The automatic range of translucent rendering may narrow. */
SlStatus sl_volume_resolve_look(SlScene *scene);

/* Whether rays look for the surfaces of objects, and not for values. */
bool sl_volume_shows_objects(const SlScene *scene);
