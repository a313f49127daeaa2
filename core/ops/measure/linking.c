/* A link costs the square of the distance from where the track was expected, plus that of the
 * change in diameter. A track is expected to repeat a share of its last step. That share is the
 * regression of all steps so far on those before them: near 1 for steady motion, and 0 for
 * diffusion. */
#include "core/ops/measure/linking.h"

#include "core/ops/common/point-grid.h"
#include "core/ops/common/quantile.h"
#include "core/ops/measure/assignment.h"

/* In squares of the greatest distance: for a new track, and for each time point that is missed. */
#define NEW_TRACK_COST 4
#define GAP_COST 0.125
/* The automatic distance is so many times the upper quartile of the steps. */
#define STEPS_IN_REACH 3

typedef struct {
    const SlLinking *job;
    SlTracks *tracks;
    SL_LIST(int64_t) open; /* the tracks that may go on */
    SL_LIST(float) steps;
    double products, squares; /* of successive steps, and of the earlier ones */
} Linker;

static void clear_linker(Linker *self)
{
    sl_list_free(&self->open);
    sl_list_free(&self->steps);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Linker, clear_linker)

typedef struct {
    const Linker *linker;
    const SlSpot *spot;
    SlChoices *choices;
} Search;

static bool offer_track(guint index, const void *data)
{
    const Search *search = data;
    const Linker *self = search->linker;
    const SlTrack *track = &self->tracks->items[self->open.items[index]];
    double elapsed = (double)(search->spot->t - track->last.t),
           reach = pow(self->job->max_distance, 2);
    double persistence = self->squares > 0 ? CLAMP(self->products / self->squares, 0, 1) : 0;
    double moved = 0, missed = pow(search->spot->diameter - track->last.diameter, 2);
    missed = fmin(missed, reach);
    for (int i = 0; i < 3; i++) {
        double step = search->spot->at[i] - track->last.at[i];
        moved += step * step;
        missed += pow(step - persistence * elapsed * track->velocity[i], 2) / elapsed;
    }
    if (moved <= elapsed * reach)
        sl_choices_offer(search->choices, index, missed + GAP_COST * (elapsed - 1) * reach);
    return false;
}

static SlStatus list_choices(const Linker *self, const SlSpot *spots, int64_t count,
                             SlChoices *choices)
{
    const SlLinking *job = self->job;
    double oldest = 1;
    for (int64_t i = 0; i < self->open.count; i++)
        oldest = fmax(oldest, (double)(spots->t - self->tracks->items[self->open.items[i]].last.t));
    double side = fmax(job->extent[0], job->extent[1]), scale = fmin(SL_MAX_SIDE / side, 1);
    int reach = (int)(scale * fmin(job->max_distance * sqrt(oldest), side)) + 1;
    g_autoptr(SlPointGrid) grid =
        sl_point_grid_new((int)(scale * job->extent[0]) + 1, (int)(scale * job->extent[1]) + 1,
                          reach, reach, self->open.count);
    if (!grid)
        return SL_OUT_OF_MEMORY;
    for (int64_t i = 0; i < self->open.count; i++) {
        const double *at = self->tracks->items[self->open.items[i]].last.at;
        sl_point_grid_add(grid, (int)(scale * at[0]), (int)(scale * at[1]));
    }
    for (int64_t i = 0; i < count; i++)
        sl_point_grid_has_near(grid, (int)(scale * spots[i].at[0]), (int)(scale * spots[i].at[1]),
                               offer_track, &(Search){self, &spots[i], &choices[i]});
    return SL_OK;
}

static SlStatus extend_track(Linker *self, SlTrack *track, const SlSpot *spot)
{
    double elapsed = (double)(spot->t - track->last.t), square = 0;
    for (int i = 0; i < 3; i++) {
        double velocity = (spot->at[i] - track->last.at[i]) / elapsed;
        self->products += velocity * track->velocity[i];
        self->squares += track->velocity[i] * track->velocity[i];
        track->velocity[i] = velocity;
        square += velocity * velocity;
    }
    track->path += sqrt(square) * elapsed;
    track->last = *spot;
    track->spots++;
    return SL_LIST_ADD(&self->steps, (float)sqrt(square));
}

static SlStatus link_time_point(Linker *self, SlSpot *spots, int64_t count)
{
    int64_t kept = 0;
    for (int64_t i = 0; i < self->open.count; i++)
        if (spots->t - self->tracks->items[self->open.items[i]].last.t <= self->job->max_gap + 1)
            self->open.items[kept++] = self->open.items[i];
    self->open.count = kept;
    g_autofree SlChoices *choices = NULL;
    g_autofree int64_t *assigned = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(choices, count));
    SL_TRY(SL_ALLOCATE(assigned, count));
    if (kept > 0)
        SL_TRY(list_choices(self, spots, count, choices));
    SL_TRY(sl_assign(choices, count, kept, NEW_TRACK_COST * pow(self->job->max_distance, 2) + 1,
                     assigned));
    for (int64_t i = 0; i < count; i++) {
        if (kept > 0 && assigned[i] != SL_UNASSIGNED) {
            spots[i].track = self->open.items[assigned[i]];
            SL_TRY(extend_track(self, &self->tracks->items[spots[i].track], &spots[i]));
            continue;
        }
        spots[i].track = self->tracks->count;
        SL_TRY(SL_LIST_ADD(&self->open, spots[i].track));
        SL_TRY(SL_LIST_ADD(self->tracks, (SlTrack){spots[i], spots[i], .spots = 1}));
    }
    return SL_OK;
}

/* `usual_step` gets the upper quartile. */
static SlStatus link_all(SlRun *run, const SlLinking *job, SlTracks *tracks, double *usual_step)
{
    g_auto(Linker) self = {job, .tracks = tracks};
    tracks->count = 0;
    for (int64_t start = 0, end = 0; start < job->count; start = end) {
        while (end < job->count && job->spots[end].t == job->spots[start].t)
            end++;
        SL_TRY(link_time_point(&self, job->spots + start, end - start));
        SL_TRY(sl_run_progress(run, (double)end / (double)job->count));
    }
    *usual_step = sl_quantile(self.steps.items, self.steps.count, 0.75);
    return SL_OK;
}

/* A first pass reaches as far as the objects lie apart, and shows how far they really move. */
static SlStatus choose_distance(SlRun *run, SlLinking *job, SlTracks *tracks)
{
    g_autofree float *diameters = NULL;
    SL_TRY(SL_ALLOCATE(diameters, job->count));
    double times = 0, step;
    for (int64_t i = 0; i < job->count; i++) {
        diameters[i] = (float)job->spots[i].diameter;
        times += i == 0 || job->spots[i].t != job->spots[i - 1].t;
    }
    double diameter = sl_quantile(diameters, job->count, 0.5);
    double area = job->extent[0] * job->extent[1] * times / (double)MAX(job->count, 1);
    double spacing = fmin(sqrt(area), job->extent[2] > 0 ? cbrt(area * job->extent[2]) : INFINITY);
    job->max_distance = fmax(spacing, diameter);
    SL_TRY(link_all(run, job, tracks, &step));
    job->max_distance = ceil(CLAMP(STEPS_IN_REACH * step, diameter, job->max_distance));
    return SL_OK;
}

SlStatus sl_link_spots(SlRun *run, SlLinking *job, SlTracks *tracks)
{
    double step;
    if (isnan(job->max_distance))
        SL_TRY(choose_distance(run, job, tracks));
    return link_all(run, job, tracks, &step);
}
