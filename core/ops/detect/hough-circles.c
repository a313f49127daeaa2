/* Votes propose circles, radius by radius. From the strongest down, each is fitted to the edges
 * that no earlier circle has claimed, and scored on those alone. */
#include "core/ops/common/key-sort.h"
#include "core/ops/common/planes.h"
#include "core/ops/common/point-grid.h"
#include "core/ops/common/prominence.h"
#include "core/ops/detect/edge-votes.h"
#include "kernels/detect/kernels.h"
#include "kernels/point/kernels.h"

#define MAX_RADIUS 2000
#define USUAL_MAX_RADIUS 100
/* For one radius. Beyond this the weakest are left out. */
#define MAX_PROPOSALS 8192
/* Whole centres and radii miss part of a ring, so proposals need only this much of the threshold.
 */
#define PROPOSAL_SHARE 0.8
#define FRAGMENT_SHARE 0.8
/* For the radii that are voted on together. */
#define VOTE_BYTES (128 << 20)

#define PARAMS(P)                                                                                  \
    P(INTEGER, min_radius, "min-radius", .label = N_("Minimum radius"), .initial = "10", .min = 2, \
      .max = MAX_RADIUS, .slider_min = 3, .slider_max = 200, .is_logarithmic = true,               \
      .is_length = true, .help = N_("The smallest circles to look for"))                           \
    P(INTEGER, max_radius, "max-radius", .label = N_("Maximum radius"), .initial = "auto",         \
      .allows_auto = true, .min = 2, .max = MAX_RADIUS, .slider_min = 5, .slider_max = 300,        \
      .is_logarithmic = true, .is_length = true,                                                   \
      .help = N_("The largest circles to look for; auto is 100, or half the image's shorter side " \
                 "if that is less"))                                                               \
    P(REAL, threshold, "threshold", .label = N_("Threshold"), .initial = "0.45", .min = 0.05,      \
      .max = 1, .slider_min = 0.2, .slider_max = 1,                                                \
      .help = N_("The share of a circle's perimeter that must have edges"))                        \
    P(INTEGER, max_peaks, "max-peaks", .label = N_("Maximum circles"), .initial = "auto",          \
      .allows_auto = true, .min = 1, .max = 1e9, .slider_min = 1, .slider_max = 200,               \
      .is_logarithmic = true, .help = N_("Keeps the best of each plane; auto keeps all"))          \
    P(REAL, separation, "separation", .label = N_("Separation"), .initial = "0.3", .min = 0,       \
      .max = 2, .slider_max = 1, .is_advanced = true,                                              \
      .help = N_("Drops a broken circle within this share of the radius of a more complete one"))  \
    SL_CHANNEL_PARAM(P)
SL_DECLARE_PARAMS(PARAMS);

static const SlColumn columns[] = {
    {"x", SL_CELL_REAL, SL_UNIT_PIXELS, .role = SL_COLUMN_X},
    {"y", SL_CELL_REAL, SL_UNIT_PIXELS, .role = SL_COLUMN_Y},
    {"radius", SL_CELL_REAL, SL_UNIT_PIXELS, .role = SL_COLUMN_RADIUS},
    {"score", .type = SL_CELL_REAL},
};

typedef SL_LIST(SlCircle) Circles;
typedef SL_LIST(SlRingTap) RingTaps;

static int max_radius(const SlNode *node)
{
    const Params *params = node->params;
    SlShape shape = node->info.shape;
    if (params->max_radius != SL_AUTO_INTEGER)
        return (int)params->max_radius;
    return (int)MAX(MIN(MIN(shape.x, shape.y) / 2, USUAL_MAX_RADIUS), params->min_radius);
}

static bool prepare(SlNode *node, GError **error)
{
    const Params *params = node->params;
    if (params->min_radius > max_radius(node))
        return sl_fail(error, SL_ERROR_DATA, _("min-radius: %d is above max-radius, %d"),
                       (int)params->min_radius, max_radius(node));
    sl_node_prepare_votes(node);
    sl_node_set_channels(node, 1);
    return true;
}

/* A larger circle with its centre in the image has no pixel there. */
static int last_radius(const SlNode *node)
{
    SlShape shape = node->info.shape;
    return MIN(max_radius(node), (int)hypot((double)shape.x, (double)shape.y) + 1);
}

/* The offsets whose squared lengths lie from `least` to `most`. By symmetry their number is a
 * multiple of 4. */
static SlStatus append_shell(RingTaps *taps, SlEdgeBits edges, int least, int most)
{
    int radius = (int)sqrt(most);
    SL_TRY(SL_LIST_RESERVE(taps, 32 * (int64_t)radius)); /* more than the shell's area */
    for (int dy = -radius; dy <= radius; dy++) {
        int hole = least - 1 - dy * dy;
        for (int dx = hole < 0 ? 0 : (int)sqrt(hole) + 1; dx * dx + dy * dy <= most; dx++) {
            taps->items[taps->count++] = sl_ring_tap(edges, dx, dy);
            if (dx > 0)
                taps->items[taps->count++] = sl_ring_tap(edges, -dx, dy);
        }
    }
    return SL_OK;
}

/* A ring is the offsets less than a pixel from its radius: those inside, on and outside it. */
static SlStatus count_votes(SlRun *run, SlVoteCircles job, int first_radius)
{
    SL_LOCAL RingTaps taps = {0};
    for (int group = 0; group <= 2 * job.votes.rings; group++) {
        int radius = first_radius + group / 2, square = radius * radius;
        SL_TRY(group % 2 ? append_shell(&taps, job.edges, square, square)
                         : append_shell(&taps, job.edges, square - 2 * radius + 2, square - 1));
        job.starts[group + 1] = (int)taps.count;
    }
    for (int ring = 0; ring < job.votes.rings; ring++)
        job.gains[ring] = (float)(1 / sl_thin_ring_pixels(first_radius + ring));
    SL_SCRATCH uploaded = {0};
    SL_TRY(sl_buffer_upload(&uploaded, run->device, taps.items, taps.count, sizeof(SlRingTap)));
    job.taps = uploaded.data;
    return SL_KERNEL(run, vote_circles, &job);
}

static SlStatus append_proposals(Circles *proposals, const SlMaximum *centers, int count,
                                 int radius)
{
    for (int i = 0; i < count; i++) {
        SlCircle circle = {centers[i].x, centers[i].y, radius,
                           centers[i].value / sl_thin_ring_pixels(radius)};
        SL_TRY(SL_LIST_ADD(proposals, circle));
    }
    return SL_OK;
}

static SlStatus propose(SlRun *run, SlCircleVotes votes, int first_radius, Circles *proposals)
{
    SL_SCRATCH centers = {0};
    SL_TRY(sl_buffer_allocate(&centers, sl_run_host(run), (int64_t)votes.rings * MAX_PROPOSALS,
                              sizeof(SlMaximum)));
    int counts[SL_MAX_RINGS];
    SlFindCenters search = {votes, {0}, MAX_PROPOSALS, centers.data, counts};
    double share = PROPOSAL_SHARE * ((const Params *)run->params)->threshold;
    for (;;) {
        for (int ring = 0; ring < votes.rings; ring++)
            if (search.thresholds[ring] < UINT16_MAX)
                search.thresholds[ring] =
                    (uint16_t)(share * sl_thin_ring_pixels(first_radius + ring));
        SL_TRY(SL_KERNEL(run, find_centers, &search));
        bool has_all = true;
        for (int ring = 0; ring < votes.rings; ring++) {
            has_all &= counts[ring] <= MAX_PROPOSALS;
            if (counts[ring] > MAX_PROPOSALS)
                continue;
            SL_TRY(append_proposals(proposals, search.centers + (int64_t)ring * MAX_PROPOSALS,
                                    counts[ring], first_radius + ring));
            search.thresholds[ring] = UINT16_MAX;
        }
        if (has_all)
            return SL_OK;
        sl_findings_add_note(run->findings, _("there are too many edges, so weak circles may be "
                                              "missing; raise the threshold or min-radius"));
        share *= 1.1;
    }
}

/* Fills one plane of the result. */
static SlStatus vote(SlRun *run, SlEdgeBits edges, int64_t slice, Circles *proposals)
{
    int first = (int)((const Params *)run->params)->min_radius, last = last_radius(run->node);
    int64_t pixels = sl_plane_pixels(run->node->info.shape);
    SlVoteCircles job = {
        edges, {NULL, edges.width, edges.height, 0}, .best = (float *)run->output + slice * pixels};
    int64_t plane = sl_vote_pitch(job.votes) * edges.height;
    int together = (int)CLAMP(VOTE_BYTES / (plane * sizeof(uint16_t)), 1, SL_MAX_RINGS);
    SL_SCRATCH counts = {0};
    SL_TRY(sl_buffer_allocate(&counts, run->device, plane * CLAMP(last - first + 1, 1, together),
                              sizeof(uint16_t)));
    job.votes.counts = counts.data;
    SL_TRY(SL_KERNEL(run, mix_planes, &(SlMixPlanes){job.best, job.best, pixels, 0, NULL}));
    for (int radius = first; radius <= last; radius += together) {
        job.votes.rings = MIN(together, last - radius + 1);
        SL_TRY(count_votes(run, job, radius));
        SL_TRY(propose(run, job.votes, radius, proposals));
        double done = (radius + job.votes.rings - first) / (last - first + 1.0);
        SL_TRY(sl_run_progress(run, ((double)slice + done) / (double)run->region.output.z.count));
    }
    return SL_OK;
}

/* The best first. Ties go by place, so that the order of the search does not show. */
static int compare_circles(const void *first, const void *second)
{
    const SlCircle *a = first, *b = second;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    if (a->radius != b->radius)
        return a->radius > b->radius ? -1 : 1;
    if (a->y != b->y)
        return a->y < b->y ? -1 : 1;
    return (a->x > b->x) - (a->x < b->x);
}

static uint32_t falling_score(const void *item, G_GNUC_UNUSED const void *data)
{
    return ~sl_float_rank((float)((const SlCircle *)item)->score);
}

/* A rounded score leaves only short runs to be compared in full. */
static SlStatus sort_circles(Circles *circles)
{
    SlCircle *all = circles->items;
    SL_TRY(sl_sort_by_key(all, circles->count, sizeof *all, falling_score, NULL));
    for (int64_t start = 0, end = 0; start < circles->count; start = end) {
        while (end < circles->count && (float)all[end].score == (float)all[start].score)
            end++;
        qsort(all + start, end - start, sizeof *all, compare_circles);
    }
    return SL_OK;
}

typedef struct {
    const SlCircle *kept;
    SlCircle circle;
    double separation;
} Comparison;

/* Whether it is a fragment beside a more complete circle, like the inner rim of a coin. Rings that
 * are about as complete as each other are all kept. */
static bool is_fragment_of(guint index, const void *data)
{
    const Comparison *comparison = data;
    SlCircle circle = comparison->circle, other = comparison->kept[index];
    double room = comparison->separation * other.radius - fabs(circle.radius - other.radius);
    return circle.score < FRAGMENT_SHARE * other.score &&
           room > hypot(circle.x - other.x, circle.y - other.y);
}

static SlStatus keep_best(const SlNode *node, Circles *circles)
{
    const Params *params = node->params;
    SL_TRY(sort_circles(circles));
    SlCircle *all = circles->items;
    int reach = (int)(params->separation * (max_radius(node) + 1)) + 2;
    g_autoptr(SlPointGrid) grid = sl_point_grid_new(
        (int)node->info.shape.x, (int)node->info.shape.y, reach, reach, circles->count);
    if (!grid)
        return SL_OUT_OF_MEMORY;
    int64_t kept = 0;
    for (int64_t i = 0;
         i < circles->count && (params->max_peaks == SL_AUTO_INTEGER || kept < params->max_peaks);
         i++) {
        int x = (int)all[i].x, y = (int)all[i].y;
        if (sl_point_grid_has_near(grid, x, y, is_fragment_of,
                                   &(Comparison){all, all[i], params->separation}))
            continue;
        sl_point_grid_add(grid, x, y);
        all[kept++] = all[i];
    }
    circles->count = kept;
    return SL_OK;
}

/* Turns the proposals into circles. */
static SlStatus choose(SlRun *run, SlEdgeBits on_host, Circles *circles)
{
    const Params *params = run->params;
    if (circles->count == 0)
        return SL_OK;
    SL_TRY(sort_circles(circles));
    int64_t count = circles->count;
    SlChooseCircles job = {.edges = on_host,
                           .circles = circles->items,
                           .count = &count,
                           .least_radius = (double)params->min_radius - 1,
                           .most_radius = max_radius(run->node) + 1,
                           .threshold = params->threshold,
                           .proposal_share = PROPOSAL_SHARE * params->threshold};
    SL_TRY(sl_choose_circles(sl_run_host(run), &job));
    circles->count = count;
    return keep_best(run->node, circles);
}

static SlStatus record_circles(SlRun *run, int64_t z, const Circles *circles)
{
    for (int64_t i = 0; i < circles->count; i++) {
        SlCircle circle = circles->items[i];
        SL_TRY(
            sl_run_add_row(run, z, (double[]){circle.x, circle.y, circle.radius, circle.score}, 4));
        if (i < SL_MAX_PEAK_OVERLAYS)
            SL_TRY(sl_findings_add_overlay(
                run->findings,
                (SlOverlay){SL_OVERLAY_CIRCLE, true, z, circle.x, circle.y, circle.radius, 0}));
    }
    sl_findings_add_value(run->findings, "count", (double)circles->count, SL_MERGE_SUM);
    if (((const Params *)run->params)->max_peaks == SL_AUTO_INTEGER)
        sl_run_hint(run, "max-peaks", (double)MAX(circles->count, 1), 0, 0);
    return SL_OK;
}

static SlStatus search_slice(SlRun *run, int64_t slice, SlEdgeBits edges, uint32_t *host_words)
{
    const SlImageInfo *input = &run->node->input->info;
    int64_t pixels = sl_plane_pixels(input->shape), words = sl_edge_word_count(edges), count = 0;
    SL_SCRATCH gray = {0};
    SlMarkVoters mark = {.edges = edges};
    SL_TRY(sl_gray_plane(run, input, run->input + slice * input->shape.c * pixels, &gray,
                         &mark.source));
    SL_TRY(SL_KERNEL(run, mark_voters, &mark));
    SL_TRY(sl_device_copy(run->device, host_words, edges.words, words * sizeof *host_words));
    for (int64_t i = 0; i < words; i++)
        count += host_words[i] ? __builtin_popcount(host_words[i]) : 0;
    SL_TRY(sl_check_edges(run, mark.source, count));

    SL_LOCAL Circles circles = {0};
    SL_TRY(vote(run, edges, slice, &circles));
    if (2 * count > pixels)
        circles.count = 0;
    edges.words = host_words;
    SL_TRY(choose(run, edges, &circles));
    return record_circles(run, run->region.output.z.start + slice, &circles);
}

static SlStatus run_hough_circles(SlRun *run)
{
    SlShape shape = run->node->info.shape;
    SlEdgeBits edges = {NULL, (int)shape.x, (int)shape.y, last_radius(run->node)};
    SL_SCRATCH words = {0};
    SL_SCRATCH on_host = {0};
    SL_TRY(sl_buffer_allocate(&words, run->device, sl_edge_word_count(edges), sizeof(uint32_t)));
    SL_TRY(sl_buffer_allocate(&on_host, sl_run_host(run), sl_edge_word_count(edges),
                              sizeof(uint32_t)));
    edges.words = words.data;
    sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    sl_run_hint(run, "max-radius", max_radius(run->node), 0, 0);
    for (int64_t slice = 0; slice < run->region.output.z.count; slice++)
        SL_TRY(search_slice(run, slice, edges, on_host.data));
    return SL_OK;
}

extern const SlOp sl_op_canny;

const SlOp sl_op_hough_circles = {
    .id = "hough-circles",
    .version = 3,
    .version_1_settings = "channel=mean",
    .family = SL_FAMILY_DETECT,
    .title = N_("Hough circles"),
    .summary = N_("Finds circles and arcs among edges"),
    .keywords = SL_KEYWORDS({N_("circular Hough transform, circle detection"), NULL}),
    .help = N_("Every pixel that is not 0 votes for the circles through it, so a photograph needs "
               "canny first. The result shows, for each centre in the image, the votes of its best "
               "radius over the pixels of a thin circle.\n\n"
               "The table x,y,radius,score holds circles fitted to their edges, to a fraction of a "
               "pixel, the best first. The score is the share of the perimeter that has an edge "
               "within a pixel: 0.5 for a half circle. Among clutter, the threshold applies to the "
               "part that chance would leave uncovered. An edge serves one circle, so a ring up to "
               "12 pixels thick is found once, and concentric rings are each found. The value "
               "count is the number of circles."),
    SL_OP_PARAMS,
    .nan_rule = SL_NAN_BACKGROUND,
    .example = "canny hough-circles min-radius=3 max-radius=8",
    .preview = SL_PREVIEW_EDGES,
    .expects = SL_KIND_MASK,
    .needs = &sl_op_canny,
    .draws_on_input = true,
    .prepare = prepare,
    .region = sl_region_planes,
    .run = run_hough_circles,
};
