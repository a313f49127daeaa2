#include "core/ops/common/objects.h"
#include "core/ops/common/volume.h"
#include "core/ops/measure/linking.h"
#include "core/ops/measure/object-table.h"

#define PARAMS(P)                                                                                  \
    P(REAL, max_distance, "max-distance", .label = N_("Search radius"), .initial = "auto",         \
      .allows_auto = true, .min = 0, .max = 1e7, .slider_min = 1, .slider_max = 200,               \
      .is_logarithmic = true, .is_length = true,                                                   \
      .help = N_("How far a centroid may move between time points; auto follows the objects' "     \
                 "size and speed"))                                                                \
    P(INTEGER, max_gap, "max-gap", .label = N_("Maximum gap"), .initial = "2", .min = 0,           \
      .max = 1000, .slider_min = 0, .slider_max = 10,                                              \
      .help = N_("For how many time points an object may be missing"))
SL_DECLARE_PARAMS(PARAMS);

static bool prepare(SlNode *node, GError **error)
{
    if (node->info.shape.t == 1 && node->info.shape.z > 1)
        return sl_fail(
            error, SL_ERROR_DATA,
            _("the stack has slices and no time points; if they are, open it with --axes TYX"));
    return sl_node_prepare_object_map(node, error);
}

static void read_spots(const SlImageInfo *info, const SlTable *objects, SlSpot *spots)
{
    SlPixelSize voxel = sl_voxel_size(info);
    int x = sl_table_find_role(objects, SL_COLUMN_X), y = sl_table_find_role(objects, SL_COLUMN_Y);
    int z = sl_table_find_role(objects, SL_COLUMN_Z), t = sl_table_find_role(objects, SL_COLUMN_T);
    int diameter = sl_table_find_role(objects, SL_COLUMN_DIAMETER);
    for (int64_t row = 0; row < objects->rows; row++) {
        const double *cells = sl_table_row(objects, row);
        spots[row] = (SlSpot){
            {cells[x], cells[y] * voxel.y / voxel.x, z < 0 ? 0 : cells[z] * voxel.z / voxel.x},
            cells[diameter] / voxel.x,
            t < 0 ? 0 : (int64_t)cells[t],
            0};
    }
}

static SlStatus list_tracks(SlRun *run, const SlTracks *tracks)
{
    const SlImageInfo *info = &run->node->info;
    SlColumnUnit length = info->pixel_size.x > 0 ? SL_UNIT_UM : SL_UNIT_PIXELS;
    const SlColumn columns[] = {
        {"label", SL_CELL_INTEGER, .role = SL_COLUMN_LABEL},
        {"first", .type = SL_CELL_INTEGER},
        {"last", .type = SL_CELL_INTEGER},
        {"frames", .type = SL_CELL_INTEGER},
        {"path", .unit = length},
        {"displacement", .unit = length},
        {"speed", .unit = SL_UNIT_NONE},
    };
    SlTable *table = sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    double pixel = sl_voxel_size(info).x, tick = info->time_step > 0 ? info->time_step : 1;
    for (int64_t i = 0; i < tracks->count; i++) {
        const SlTrack *track = &tracks->items[i];
        const double *from = track->first.at, *to = track->last.at;
        double first = (double)track->first.t, last = (double)track->last.t,
               path = track->path * pixel;
        double row[] = {(double)i + 1,
                        first,
                        last,
                        (double)track->spots,
                        path,
                        pixel * hypot(hypot(to[0] - from[0], to[1] - from[1]), to[2] - from[2]),
                        last > first ? path / ((last - first) * tick) : NAN};
        SL_TRY(sl_table_add_row(table, row));
    }
    return SL_OK;
}

/* The fit has the first pair of each time point and of the end, and then the pairs. */
static SlStatus keep_pairs(SlRun *run, const SlTable *objects, const SlSpot *spots)
{
    int64_t times = run->node->info.shape.t, *starts = NULL;
    G_STATIC_ASSERT(sizeof(SlLabelPair) == sizeof *starts);
    SL_TRY(SL_ALLOCATE(starts, times + 1 + objects->rows));
    run->fit = starts;
    starts[0] = 0;
    for (int64_t t = 0; t < times; t++)
        starts[t + 1] = sl_span_end(sl_rows_of_time(objects, t));
    SlLabelPair *pairs = (SlLabelPair *)(starts + times + 1);
    int label = sl_table_find_role(objects, SL_COLUMN_LABEL);
    for (int64_t row = 0; row < objects->rows; row++)
        pairs[row] = (SlLabelPair){(uint32_t)sl_table_row(objects, row)[label],
                                   (uint32_t)spots[row].track + 1};
    return SL_OK;
}

static SlStatus fit_track(SlRun *run)
{
    const Params *params = run->params;
    const SlImageInfo *info = &run->node->info;
    SlPixelSize voxel = sl_voxel_size(info);
    g_autoptr(SlTable) objects = NULL;
    g_autofree SlSpot *spots = NULL;
    SL_LOCAL SlTracks tracks = {0};
    SL_TRY(sl_run_fetch_objects(run, &objects));
    SL_TRY(SL_ALLOCATE(spots, objects->rows));
    read_spots(info, objects, spots);
    SlLinking job = {spots,
                     objects->rows,
                     {(double)info->shape.x, (double)info->shape.y * voxel.y / voxel.x,
                      (double)(info->shape.z - 1) * voxel.z / voxel.x},
                     params->max_distance,
                     params->max_gap};
    SL_TRY(sl_link_spots(run, &job, &tracks));
    SL_TRY(list_tracks(run, &tracks));
    sl_findings_add_value(run->findings, "count", (double)tracks.count, SL_MERGE_SAME);
    sl_findings_add_value(run->findings, "max_distance", job.max_distance, SL_MERGE_SAME);
    sl_run_hint(run, "max-distance", job.max_distance, 0, 0);
    return keep_pairs(run, objects, spots);
}

static SlStatus run_track(SlRun *run)
{
    const int64_t *starts = run->fit, *own = starts + run->region.output.t;
    const SlLabelPair *pairs = (const SlLabelPair *)(starts + run->node->info.shape.t + 1);
    return sl_run_map_objects(run, pairs + own[0], own[1] - own[0]);
}

const SlOp sl_op_track = {
    .id = "track",
    .version = 1,
    .family = SL_FAMILY_SEGMENT,
    .title = N_("Track objects"),
    .summary = N_("Keeps each object's number from one time point to the next"),
    .keywords = SL_KEYWORDS(
        {N_("tracking, particle tracking, cell tracking, link objects, trajectories, time lapse"),
         NULL}),
    .help =
        N_("Objects are linked by their centroids and sizes, at the least total cost for each time "
           "point, and steady motion is foreseen. A measure after it gives each object's trace. "
           "Numbers start at 1 in the order of appearance. After a division one part keeps the "
           "number; after a merger one of the two ends.\n\n"
           "The table has each track's first and last time point, its number of frames, its path "
           "and displacement, and its speed. They are in micrometres and seconds where those are "
           "known, else in pixels and time points. The value count is the number of tracks."),
    SL_OP_PARAMS,
    .inputs = {SL_OBJECTS_INPUT},
    .gives = SL_KIND_LABELS,
    .expects = SL_KIND_MASK,
    .needs = &sl_op_threshold,
    .nan_rule = SL_NAN_BACKGROUND,
    .example = "threshold label track",
    .prepare = prepare,
    .region = sl_region_pointwise,
    .fit = fit_track,
    .run = run_track,
};
