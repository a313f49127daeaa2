/* Votes propose circles, radius by radius. From the strongest down, each is fitted to the edges
 * that no earlier circle has claimed, and scored on those alone. */
#include "core/ops/circle-fit.h"
#include "core/ops/planes.h"
#include "core/ops/prominence.h"

#define MAX_RADIUS 2000
#define USUAL_MAX_RADIUS 100
/* For one radius. Beyond this the weakest are left out. */
#define MOST_PROPOSALS 8192
/* Whole centres and radii miss part of a ring, so proposals need only this much of the threshold.
 */
#define PROPOSAL_SHARE 0.8
#define FRAGMENT_SHARE 0.8

#define PARAMS(P)                                                                                  \
    P(INTEGER, min_radius, "min-radius", .label = N_("Least radius"), .initial = "10", .min = 2,   \
      .max = MAX_RADIUS, .slider_min = 3, .slider_max = 200, .is_logarithmic = true,               \
      .is_length = true, .help = N_("The smallest circles to look for"))                           \
    P(INTEGER, max_radius, "max-radius", .label = N_("Greatest radius"), .initial = "auto",        \
      .allows_auto = true, .min = 2, .max = MAX_RADIUS, .slider_min = 5, .slider_max = 300,        \
      .is_logarithmic = true, .is_length = true,                                                   \
      .help = N_("The largest; auto is 100, or half the image's shorter side if that is less"))    \
    P(REAL, threshold, "threshold", .label = N_("Threshold"), .initial = "0.45", .min = 0.05,      \
      .max = 1, .slider_min = 0.2, .slider_max = 1,                                                \
      .help = N_("The share of a circle's perimeter that must have edges"))                        \
    P(INTEGER, most, "max-peaks", .label = N_("Most circles"), .initial = "auto",                  \
      .allows_auto = true, .min = 1, .max = 1e9, .slider_min = 1, .slider_max = 200,               \
      .is_logarithmic = true, .help = N_("Keeps the best of each plane; auto keeps all"))          \
    P(REAL, separation, "separation", .label = N_("Separation"), .initial = "0.3", .min = 0,       \
      .max = 2, .slider_max = 1, .is_advanced = true,                                              \
      .help = N_("Drops a broken circle within this share of the radius of a more complete one"))
SL_DECLARE_PARAMS(PARAMS);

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
    sl_node_set_channels(node, 1);
    return true;
}

/* The pixels of a thin, 8-connected circle. */
static double thin_ring_pixels(int radius)
{
    return 4 * G_SQRT2 * radius;
}

/* 1 within a pixel of the radius. */
static float *new_ring(int radius)
{
    int side = 2 * radius + 1;
    float *weights = g_new(float, (gsize)side *side);
    for (int y = -radius, i = 0; y <= radius; y++)
        for (int x = -radius; x <= radius; x++, i++)
            weights[i] = x * x + y * y > (radius - 1) * (radius - 1) &&
                                 x * x + y * y < (radius + 1) * (radius + 1)
                             ? 1
                             : 0;
    return weights;
}

static SlStatus propose(SlRun *run, const float *votes, int radius, GArray *proposals)
{
    const Params *params = run->params;
    SlShape shape = run->node->info.shape;
    g_autofree SlMaximum *maxima = g_new(SlMaximum, MOST_PROPOSALS);
    int64_t count = 0;
    SlFindMaxima search = {votes,
                           (int)shape.x,
                           (int)shape.y,
                           2,
                           2,
                           (float)(PROPOSAL_SHARE * params->threshold * thin_ring_pixels(radius)),
                           maxima,
                           MOST_PROPOSALS,
                           &count};
    SL_TRY(SL_KERNEL(run, find_maxima, &search));
    while (count > MOST_PROPOSALS) {
        sl_findings_add_note(run->findings, _("there are too many edges, so weak circles may be "
                                              "missing; raise the threshold or min-radius"));
        search.threshold *= 1.1F;
        SL_TRY(SL_KERNEL(run, find_maxima, &search));
    }
    for (int64_t i = 0; i < count; i++) {
        SlCircle circle = {maxima[i].x, maxima[i].y, radius,
                           maxima[i].value / thin_ring_pixels(radius)};
        g_array_append_val(proposals, circle);
    }
    return SL_OK;
}

/* Fills `best`, one plane of the result. */
static SlStatus vote(SlRun *run, const float *voters, float *best, double slice, GArray *proposals)
{
    const Params *params = run->params;
    SlShape shape = run->node->info.shape;
    int width = (int)shape.x, height = (int)shape.y, first = (int)params->min_radius;
    int last = MIN(max_radius(run->node), (int)hypot(width, height) + 1);
    int64_t pixels = sl_plane_pixels(shape);
    SL_SCRATCH votes = {0};
    SL_TRY(sl_buffer_allocate(&votes, run->device, pixels, sizeof(float)));
    SL_TRY(SL_KERNEL(run, mix_planes, &(SlMixPlanes){best, best, pixels, 0, NULL}));
    for (int radius = first; radius <= last; radius++) {
        g_autofree float *ring = new_ring(radius);
        SlFilter filter = {voters,
                           votes.data,
                           1,
                           {width, width, 2 * radius + 1, radius},
                           {height, height, 2 * radius + 1, radius},
                           SL_BORDER_CONSTANT,
                           ring};
        SL_TRY(SL_KERNEL(run, filter_fft, &filter));
        SL_TRY(SL_KERNEL(
            run, keep_best_votes,
            &(SlKeepBestVotes){votes.data, best, pixels, (float)(1 / thin_ring_pixels(radius))}));
        SL_TRY(propose(run, votes.data, radius, proposals));
        SL_TRY(sl_run_progress(run, (slice + (radius - first) / (last - first + 1.0)) /
                                        (double)run->region.output.z.count));
    }
    return SL_OK;
}

/* The best first. Ties go by place, so that the order of the search does not show. */
static int compare_circles(const void *first, const void *second)
{
    const SlCircle *a = first, *b = second;
    const double excesses[] = {b->score - a->score, b->radius - a->radius, a->y - b->y,
                               a->x - b->x};
    for (size_t i = 0; i < G_N_ELEMENTS(excesses); i++)
        if (excesses[i] != 0)
            return excesses[i] < 0 ? -1 : 1;
    return 0;
}

/* Whether it is a fragment beside a more complete circle, like the inner rim of a coin. Rings that
 * are about as complete as each other are all kept. */
static bool is_fragment(const GArray *circles, guint count, SlCircle circle, double separation)
{
    for (guint i = 0; i < count; i++) {
        SlCircle other = g_array_index(circles, SlCircle, i);
        double room = separation * other.radius - fabs(circle.radius - other.radius);
        if (circle.score < FRAGMENT_SHARE * other.score && room > fabs(circle.x - other.x) &&
            room > hypot(circle.x - other.x, circle.y - other.y))
            return true;
    }
    return false;
}

static void keep_best(const Params *params, GArray *circles)
{
    g_array_sort(circles, compare_circles);
    guint kept = 0;
    for (guint i = 0; i < circles->len && (params->most == SL_AUTO_INTEGER || kept < params->most);
         i++) {
        SlCircle circle = g_array_index(circles, SlCircle, i);
        if (!is_fragment(circles, kept, circle, params->separation))
            g_array_index(circles, SlCircle, kept++) = circle;
    }
    g_array_set_size(circles, kept);
}

static SlStatus choose(SlRun *run, const SlEdgeMap *edges, GArray *proposals, GArray *circles)
{
    const Params *params = run->params;
    g_array_sort(proposals, compare_circles);
    for (guint i = 0; i < proposals->len; i++) {
        if (sl_device_is_cancelled(run->device))
            return SL_CANCELLED;
        SlCircle circle = g_array_index(proposals, SlCircle, i);
        if (sl_circle_count(edges, circle) <
            PROPOSAL_SHARE * params->threshold * thin_ring_pixels((int)circle.radius))
            continue;
        double reach = sl_circle_fit(edges, &circle);
        if (circle.score < params->threshold || circle.radius < (double)params->min_radius - 1 ||
            circle.radius > max_radius(run->node) + 1)
            continue;
        double clutter = sl_circle_clutter(edges, circle, reach);
        if (circle.score <= clutter || circle.score < clutter + params->threshold * (1 - clutter))
            continue;
        sl_circle_claim(edges, circle, reach);
        g_array_append_val(circles, circle);
    }
    keep_best(params, circles);
    return SL_OK;
}

static void record_circles(SlRun *run, int64_t z, const GArray *circles)
{
    for (guint i = 0; i < circles->len; i++) {
        SlCircle circle = g_array_index(circles, SlCircle, i);
        sl_run_add_row(run, z, (double[]){circle.x, circle.y, circle.radius, circle.score}, 4);
        if (i < SL_MOST_PEAK_OVERLAYS)
            sl_findings_add_overlay(run->findings, (SlOverlay){SL_OVERLAY_CIRCLE, true, z, circle.x,
                                                               circle.y, circle.radius, 0});
    }
    sl_findings_add_value(run->findings, "count", circles->len, SL_MERGE_SUM);
    if (((const Params *)run->params)->most == SL_AUTO_INTEGER)
        sl_run_hint(run, "max-peaks", MAX(circles->len, 1), 0, 0);
}

static SlStatus search_slice(SlRun *run, int64_t slice, float *voters, const SlEdgeMap *edges)
{
    const SlImageInfo *input = &run->node->input->info;
    int64_t pixels = sl_plane_pixels(input->shape), count = 0;
    SL_SCRATCH gray = {0};
    SlMarkVoters mark = {.result = voters, .count = pixels};
    SL_TRY(sl_gray_plane(run, input, run->input + slice * input->shape.c * pixels, &gray,
                         &mark.edges));
    SL_TRY(SL_KERNEL(run, mark_voters, &mark));
    SL_TRY(sl_device_copy(run->device, edges->pixels, voters, pixels * sizeof(float)));
    for (int64_t i = 0; i < pixels; i++)
        count += edges->pixels[i] > 0;

    g_autoptr(GArray) proposals = g_array_new(FALSE, FALSE, sizeof(SlCircle));
    g_autoptr(GArray) circles = g_array_new(FALSE, FALSE, sizeof(SlCircle));
    SL_TRY(vote(run, voters, (float *)run->output + slice * pixels, (double)slice, proposals));
    if (2 * count > pixels)
        sl_findings_add_note(run->findings, _("most pixels are not 0 and count as edges; put "
                                              "canny before this step"));
    else
        SL_TRY(choose(run, edges, proposals, circles));
    record_circles(run, run->region.output.z.start + slice, circles);
    return SL_OK;
}

static SlStatus run_hough_circles(SlRun *run)
{
    SlShape shape = run->node->info.shape;
    SL_SCRATCH voters = {0};
    SL_SCRATCH on_host = {0};
    SL_TRY(sl_buffer_allocate(&voters, run->device, sl_plane_pixels(shape), sizeof(float)));
    SL_TRY(sl_buffer_allocate(&on_host, sl_run_host(run), sl_plane_pixels(shape), sizeof(float)));
    sl_run_begin_table(run, SL_CHOICES("x", "y", "radius", "score"));
    sl_run_hint(run, "max-radius", max_radius(run->node), 0, 0);
    for (int64_t slice = 0; slice < run->region.output.z.count; slice++)
        SL_TRY(search_slice(run, slice, voters.data,
                            &(SlEdgeMap){on_host.data, (int)shape.x, (int)shape.y}));
    return SL_OK;
}

const SlOp sl_op_hough_circles = {
    .id = "hough-circles",
    .version = 1,
    .family = SL_FAMILY_DETECT,
    .title = N_("Hough circles"),
    .summary = N_("Finds circles and arcs among edges"),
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
    .preview = SL_PREVIEW_EDGES,
    .expects = SL_KIND_MASK,
    .draws_on_input = true,
    .prepare = prepare,
    .region = sl_region_planes,
    .run = run_hough_circles,
};
