#include "core/recipe/placement.h"

static bool prepares_scan(const SlOp *op)
{
    return op->expects == SL_KIND_PROJECTIONS && op->gives == SL_KIND_INTENSITY;
}

static bool is_scan(SlKind kind)
{
    return kind == SL_KIND_PROJECTIONS || kind == SL_KIND_SINOGRAM;
}

/* Before the reconstruction and the steps that come later on the way to it; -1 if there are none.
 */
static int place_in_scan(const SlRecipe *recipe, const SlKind *kinds, const SlOp *op)
{
    for (int index = 0; index < sl_recipe_length(recipe); index++) {
        const SlOp *other = sl_recipe_step(recipe, index)->op;
        bool reconstructs = other->expects == SL_KIND_PROJECTIONS && !prepares_scan(other);
        if (reconstructs || (prepares_scan(other) && other->scan_order > op->scan_order) ||
            (is_scan(kinds[index]) && !is_scan(kinds[index + 1])))
            return index;
    }
    return -1;
}

static bool wants_intensities(const SlOp *op)
{
    return (op->family == SL_FAMILY_FILTER || op->family == SL_FAMILY_GEOMETRY) &&
           !op->suits_objects;
}

/* Measurements stay at the end, so that they are of the new result. But only a list of objects
 * still means the same once these are numbered. */
static bool stays_after(const SlOp *last, const SlOp *op)
{
    if (op->family == SL_FAMILY_FILTER || op->family == SL_FAMILY_GEOMETRY)
        return (last->passes_image && last->family == SL_FAMILY_MEASURE) || last->lists_objects;
    if (op->lists_objects)
        return last->hooks.color_key != NULL;
    return op->gives == SL_KIND_LABELS && last->lists_objects;
}

/* A step that reads a named result starts a branch of its own, which the new one then joins. */
static bool can_go_before(const SlRecipe *recipe, int index)
{
    return index >= 0 && !sl_recipe_step(recipe, index)->from;
}

int sl_recipe_find_rival(const SlRecipe *recipe, const SlOp *op)
{
    int index = op->gives == SL_KIND_VOLUME ? sl_recipe_length(recipe) - 1 : -1;
    while (index >= 0 && (sl_recipe_step(recipe, index)->op->gives != SL_KIND_VOLUME ||
                          sl_recipe_step(recipe, index)->is_bypassed))
        index--;
    return index;
}

int sl_recipe_find_place(const SlRecipe *recipe, const SlKind *kinds, const SlOp *op)
{
    int place = prepares_scan(op) ? place_in_scan(recipe, kinds, op) : -1;
    if (place >= 0)
        return place;
    place = sl_recipe_length(recipe);
    if (op->passes_image || op->gives == SL_KIND_VOLUME)
        return place;
    while (can_go_before(recipe, place - 1) &&
           stays_after(sl_recipe_step(recipe, place - 1)->op, op))
        place--;
    int before = place;
    while (wants_intensities(op) && sl_kind_is_segmentation(kinds[before]) &&
           can_go_before(recipe, before - 1))
        before--;
    return sl_kind_is_segmentation(kinds[before]) ? place : before;
}
