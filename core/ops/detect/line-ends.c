#include "core/ops/detect/line-ends.h"

#include "core/ops/common/volume.h"
#include "kernels/detect/kernels.h"

static SlLineWalk walk_of(SlLine line)
{
    double cosine = cos(line.angle * G_PI / 180), sine = sin(line.angle * G_PI / 180);
    bool is_steep = fabs(cosine) >= fabs(sine);
    double across = is_steep ? cosine : sine, along = is_steep ? sine : cosine;
    return (SlLineWalk){llround(ldexp(line.rho / across + 0.5, SL_WALK_BITS)),
                        llround(ldexp(-along / across, SL_WALK_BITS)), is_steep};
}

static SlPoint point_at(SlLineWalk walk, int step)
{
    double across = ldexp((double)(walk.offset + step * walk.slope), -SL_WALK_BITS) - 0.5;
    across = round(across * 1e3) / 1e3 + 0.0;
    return walk.is_steep ? (SlPoint){across, step} : (SlPoint){step, across};
}

static SlSegment segment_of(SlLineWalk walk, SlStretch stretch, SlPixelSize pixel)
{
    SlPoint first = point_at(walk, stretch.start);
    SlPoint last = point_at(walk, MAX(stretch.end - 1, stretch.start));
    double slope = ldexp((double)walk.slope, -SL_WALK_BITS);
    double right = (walk.is_steep ? slope : 1) * pixel.x,
           down = (walk.is_steep ? 1 : slope) * pixel.y;
    double degrees = round(atan2(-down, right) * 180 / G_PI * 1e4) / 1e4;
    return (SlSegment){first.x,
                       first.y,
                       last.x,
                       last.y,
                       (stretch.end - stretch.start) * hypot(right, down),
                       degrees < 0 ? degrees + 180 : degrees + 0.0};
}

SlStatus sl_find_segments(SlRun *run, const SlVoteLines *vote, const SlLines *lines,
                          SlSegment **segments)
{
    g_autofree SlLineWalk *walks = NULL;
    g_autofree SlStretch *best = NULL;
    SL_TRY(SL_ALLOCATE(walks, lines->count));
    SL_TRY(SL_ALLOCATE(best, lines->count));
    SL_TRY(SL_ALLOCATE(*segments, lines->count));
    for (int64_t i = 0; i < lines->count; i++)
        walks[i] = walk_of(lines->items[i]);
    SlFindLineEnds job = {vote->edges, vote->width, vote->height, walks, lines->count, best};
    if (lines->count > 0)
        SL_TRY(SL_KERNEL(run, find_line_ends, &job));
    for (int64_t i = 0; i < lines->count; i++)
        (*segments)[i] = segment_of(walks[i], best[i], sl_voxel_size(&run->node->input->info));
    return SL_OK;
}
