/* What the steps that count and measure share: their input as SlVoxels, and walks over all of it.
 */
#pragma once

#include "core/ops/common/mask.h"
#include "core/ops/common/pieces.h"
#include "kernels/measure/summary.h"

/* For prepare(): opens the mask. Labels will arrive as uint32. */
bool sl_node_prepare_selection(SlNode *node, const char *mask, GError **error);
/* The same for a step to which all that is not valid is background. */
bool sl_node_prepare_foreground(SlNode *node, const char *mask, GError **error);
bool sl_node_require_one_channel(const SlNode *node, GError **error);

/* The first channel of a box of the step's input, with the mask. */
typedef struct {
    SlBox box;
    SlVoxels voxels;
    SlBlock values, mask;
} SlSelection;

void sl_selection_clear(SlSelection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlSelection, sl_selection_clear)

/* For run(): selects region.input.  */
SlStatus sl_select_input(SlRun *run, SlSelection *selection);

/* It must change `data` only when it succeeds: for lack of memory it gets a thinner slab. */
typedef SlStatus (*SlSlabVisitor)(SlRun *run, const SlSelection *slab, void *data);

/* For fit(): visits every slice of every time point, in order. */
SlStatus sl_visit_all(SlRun *run, SlSlabVisitor visit, void *data);
SlStatus sl_visit_time_point(SlRun *run, int64_t t, SlSlabVisitor visit, void *data);

SlStatus sl_visit_pieces(SlRun *run, const SlPieces *pieces, SlSlabVisitor visit, void *data);

/* Visits so many whole slices, evenly spread. */
SlStatus sl_visit_some(SlRun *run, int64_t count, SlSlabVisitor visit, void *data);

/* Adds all slices to `summary`. */
SlStatus sl_summarize(SlRun *run, const SlVoxels *voxels, SlSummary *summary);

/* The channel of a slab that the step has chosen, or their mixture, which lies in `scratch`. */
SlStatus sl_select_channel(SlRun *run, const SlSelection *slab, SlBuffer *scratch, SlVoxels *gray);

/* An SlSlabVisitor that adds that to an SlSummary. */
SlStatus sl_add_channel_to_summary(SlRun *run, const SlSelection *slab, void *summary);

/* For a fit that found nothing to work on. */
SlStatus sl_run_fail_as_empty(SlRun *run);

/* Tells the user of values that were left out. */
void sl_run_note_not_finite(SlRun *run, int64_t count);

/* Says that the values are of the whole stack, whichever slices are shown or exported. */
void sl_run_read_as_whole(SlRun *run);

#define SL_CLASS_PARAM(P, ...)                                                                     \
    P(INTEGER, object_class, "class", .label = N_("Class"), .initial = "auto",                     \
      .placeholder = N_("All"), .allows_auto = true, .min = 0, .max = UINT32_MAX, .slider_min = 0, \
      .slider_max = 8, .help = __VA_ARGS__)

static inline int64_t sl_class_of_param(int64_t value)
{
    return value == SL_AUTO_INTEGER ? SL_ANY_CLASS : value;
}
