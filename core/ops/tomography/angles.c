#include "core/ops/tomography/angles.h"

#include "core/data/list.h"
#include "core/data/number.h"
#include "core/engine/downsampling.h"
#include "core/io/text/text.h"

/* Degrees. Angles this close are one stop. */
#define SAME_ANGLE 1e-3
/* A missing wedge is wider than this many degrees, and than so many of the gaps beside it. */
#define MIN_WEDGE 10
#define WEDGE_RATIO 4

typedef struct {
    double first, last;
    bool is_closed;
} Range;

bool sl_angles_are_auto(const char *text)
{
    return !*text || g_ascii_strcasecmp(text, "auto") == 0;
}

SlTextRole sl_angles_role(const char *text)
{
    size_t number = strspn(text, "0123456789+-.,eE ");
    return sl_angles_are_auto(text) || text[number] == ':' || !text[number] ? SL_TEXT_LITERAL
                                                                            : SL_TEXT_FILE;
}

static bool parse_range(const char *text, Range *range, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", 0);
    guint count = g_strv_length(parts);
    range->is_closed = count == 3 && g_ascii_strcasecmp(g_strstrip(parts[2]), "closed") == 0;
    if ((count != 2 && !range->is_closed) || !sl_number_parse(parts[0], &range->first) ||
        !sl_number_parse(parts[1], &range->last) || fabs(range->first) + fabs(range->last) > 1e9)
        return sl_fail(error, SL_ERROR_USAGE, _("angles: '%s' is not A:B, A:B:closed or a file"),
                       text);
    if (range->first == range->last)
        return sl_fail(error, SL_ERROR_USAGE, _("angles: '%s' is an empty range"), text);
    return true;
}

bool sl_angles_check(const char *text, GError **error)
{
    Range range;
    return sl_angles_are_auto(text) || parse_range(text, &range, error);
}

static int compare_stops(const void *first, const void *second)
{
    const SlStop *a = first, *b = second;
    return a->degrees != b->degrees ? (a->degrees < b->degrees ? -1 : 1) : a->row - b->row;
}

static double wrap(double degrees, double period)
{
    return degrees - period * floor(degrees / period);
}

static SlStatus sort_from_widest_gap(const SlAngles *angles, double period, SlStop *stops)
{
    int count = angles->count, first = 0;
    g_autofree SlStop *sorted = NULL;
    SL_TRY(SL_ALLOCATE(sorted, count));
    for (int row = 0; row < count; row++)
        sorted[row] = (SlStop){wrap(angles->degrees[row], period), row};
    qsort(sorted, count, sizeof *sorted, compare_stops);
    double widest = sorted[0].degrees + period - sorted[count - 1].degrees;
    for (int i = 1; i < count; i++) {
        if (sorted[i].degrees - sorted[i - 1].degrees > widest + SAME_ANGLE) {
            widest = sorted[i].degrees - sorted[i - 1].degrees;
            first = i;
        }
    }
    for (int i = 0; i < count; i++) {
        stops[i] = sorted[(first + i) % count];
        stops[i].degrees += (first + i >= count ? period : 0) - sorted[first].degrees;
    }
    return SL_OK;
}

/* The gap after a distinct stop, or an ordinary one in place of a missing wedge. Two gaps count on
 * each side, since every other gap is tiny where two turns nearly coincide. */
static double covered_gap(const double *gaps, int count, int index)
{
    double beside = 0;
    for (int offset = -2; offset <= 2; offset++) {
        int other = (index + offset + 2 * count) % count;
        beside = other == index ? beside : fmax(beside, gaps[other]);
    }
    bool is_wedge = count > 1 && gaps[index] > fmax(MIN_WEDGE, WEDGE_RATIO * beside);
    return is_wedge ? beside : gaps[index];
}

/* Each distinct stop covers half the gaps beside it, and the rows there share that equally. */
static SlStatus lay_out_arc(const SlAngles *angles, double period, SlArc *arc)
{
    int count = angles->count, distinct = 0;
    arc->count = count;
    SL_TRY(SL_ALLOCATE_ZEROED(arc->stops, count));
    SL_TRY(SL_ALLOCATE_ZEROED(arc->shares, count));
    SL_TRY(sort_from_widest_gap(angles, period, arc->stops));
    g_autofree int *starts = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(starts, count + 1));
    g_autofree double *gaps = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(gaps, count));
    for (int i = 0; i < count; i++)
        if (i == 0 || arc->stops[i].degrees - arc->stops[starts[distinct - 1]].degrees > SAME_ANGLE)
            starts[distinct++] = i;
    starts[distinct] = count;
    for (int i = 0; i < distinct; i++)
        gaps[i] = (i + 1 < distinct ? arc->stops[starts[i + 1]].degrees : period) -
                  arc->stops[starts[i]].degrees;

    double covered = 0;
    for (int i = 0; i < distinct; i++)
        covered += covered_gap(gaps, distinct, i);
    for (int i = 0; i < distinct; i++) {
        double both = covered_gap(gaps, distinct, i) +
                      covered_gap(gaps, distinct, (i + distinct - 1) % distinct);
        for (int stop = starts[i]; stop < starts[i + 1]; stop++)
            arc->shares[arc->stops[stop].row] = both / 2 / covered / (starts[i + 1] - starts[i]);
    }
    arc->span = arc->stops[count - 1].degrees;
    arc->step = distinct > 1 ? arc->span / (distinct - 1) : 0;
    arc->is_closed = covered > period - 1 && period - arc->span < period / 3;
    return SL_OK;
}

static void clear_layout(void *data)
{
    SlAngles *layout = data;
    g_free((double *)layout->degrees);
    g_free((SlDirection *)layout->directions);
    g_free(layout->half_turn.stops);
    g_free(layout->half_turn.shares);
    g_free(layout->full_turn.stops);
    g_free(layout->full_turn.shares);
}

static void unref_layout(void *layout)
{
    g_rc_box_release_full(layout, clear_layout);
}

static SlStatus fill_layout(SlAngles *layout, const double *degrees)
{
    double *copy = NULL;
    SlDirection *directions = NULL;
    SL_TRY(SL_ALLOCATE(copy, layout->count));
    layout->degrees = memcpy(copy, degrees, layout->count * sizeof *copy);
    SL_TRY(SL_ALLOCATE(directions, layout->count));
    layout->directions = directions;
    for (int i = 0; i < layout->count; i++) {
        double radians = fmod(degrees[i], 360) * SL_PI / 180;
        directions[i] = (SlDirection){cos(radians), sin(radians)};
    }
    SL_TRY(lay_out_arc(layout, 180, &layout->half_turn));
    return lay_out_arc(layout, 360, &layout->full_turn);
}

/* Completes `angles` from its count and degrees, for as long as the node lives. The last layout is
 * kept: making it takes longer than a GPU takes for the slice. */
static bool lay_out(SlNode *node, SlAngles *angles, GError **error)
{
    static GPrivate last = G_PRIVATE_INIT(unref_layout);
    g_assert(angles->count > 0);
    SlAngles *layout = g_private_get(&last);
    if (!layout || layout->count != angles->count ||
        memcmp(layout->degrees, angles->degrees, angles->count * sizeof(double)) != 0) {
        layout = g_rc_box_new0(SlAngles);
        layout->count = angles->count;
        if (fill_layout(layout, angles->degrees) != SL_OK) {
            unref_layout(layout);
            return sl_fail_for_memory(error);
        }
        g_private_replace(&last, layout);
    }
    const char *origin = angles->origin;
    *angles = *(SlAngles *)sl_node_keep(node, g_rc_box_acquire(layout), unref_layout);
    angles->origin = origin;
    return true;
}

static bool read_file(SlNode *node, const char *path, SlAngles *angles, GError **error)
{
    if (!sl_node_read_text(node, "angles", path, error)) /* ties the result to the content */
        return false;
    GArray *list = sl_angles_read(path, error);
    if (!list) {
        g_prefix_error(error, "angles: ");
        return false;
    }
    sl_node_keep(node, list, (GDestroyNotify)g_array_unref);
    if (list->len == 0 || (angles->count > 0 && list->len != (guint)angles->count))
        return sl_fail(error, SL_ERROR_DATA, _("angles: %s has %u angles for %d projections"), path,
                       list->len, angles->count);
    angles->count = (int)list->len;
    angles->degrees = (const double *)(void *)list->data;
    angles->origin = _("from the file");
    return true;
}

static bool spread_range(SlNode *node, const char *text, SlAngles *angles, GError **error)
{
    Range range = {0, 180, false};
    if (!sl_angles_are_auto(text) && !parse_range(text, &range, error))
        return false;
    double *degrees = NULL;
    if (SL_ALLOCATE(degrees, angles->count) != SL_OK)
        return sl_fail_for_memory(error);
    sl_node_keep(node, degrees, g_free);
    int steps = MAX(angles->count - range.is_closed, 1);
    for (int i = 0; i < angles->count; i++)
        degrees[i] = range.first + (range.last - range.first) * i / steps;
    angles->degrees = degrees;
    angles->origin = sl_angles_are_auto(text) ? _("assumed") : _("as typed");
    return true;
}

bool sl_angles_resolve(SlNode *node, const char *text, const double *own, int64_t count,
                       SlAngles *angles, GError **error)
{
    if (count > SL_MAX_SIDE)
        return sl_fail(error, SL_ERROR_DATA, _("angles: there are too many projections"));
    *angles = (SlAngles){.count = (int)count, .degrees = own, .origin = _("from the scan")};
    if (sl_angles_role(text) == SL_TEXT_FILE
            ? !read_file(node, text, angles, error)
            : !(own && sl_angles_are_auto(text)) && !spread_range(node, text, angles, error))
        return false;

    if (angles->count > SL_MAX_SIDE)
        return sl_fail(error, SL_ERROR_DATA, _("angles: there are too many projections"));
    for (int i = 0; i < angles->count; i++)
        if (!isfinite(angles->degrees[i]))
            return sl_fail(error, SL_ERROR_DATA, _("angles: number %d is missing"), i + 1);
    return lay_out(node, angles, error);
}

bool sl_angles_thin(SlNode *node, const SlAngles *all, int count, SlAngles *angles, GError **error)
{
    g_autofree double *degrees = NULL;
    if (SL_ALLOCATE(degrees, count) != SL_OK)
        return sl_fail_for_memory(error);
    for (int i = 0; i < count; i++)
        degrees[i] = all->degrees[sl_downsampled_start(i, count, all->count)];
    *angles = (SlAngles){.count = count, .degrees = degrees, .origin = all->origin};
    return lay_out(node, angles, error);
}

bool sl_angles_reverse(SlNode *node, SlAngles *angles, GError **error)
{
    g_autofree double *degrees = NULL;
    if (SL_ALLOCATE(degrees, angles->count) != SL_OK)
        return sl_fail_for_memory(error);
    for (int i = 0; i < angles->count; i++)
        degrees[i] = 0 - angles->degrees[i];
    angles->degrees = degrees;
    return lay_out(node, angles, error);
}

void sl_angles_describe(const SlAngles *angles, SlRun *run)
{
    double lowest = INFINITY, highest = -INFINITY;
    for (int i = 0; i < angles->count; i++) {
        lowest = MIN(lowest, angles->degrees[i]);
        highest = MAX(highest, angles->degrees[i]);
    }
    const char *coverage = angles->full_turn.is_closed   ? _("a full turn")
                           : angles->half_turn.is_closed ? _("a half turn")
                                                         : _("less than a half turn");
    g_free(run->findings->diagnostics.reading);
    run->findings->diagnostics.reading =
        g_strdup_printf(g_dngettext(GETTEXT_PACKAGE, "%d angle from %s° to %s° (%s): %s",
                                    "%d angles from %s° to %s° (%s): %s", angles->count),
                        angles->count, sl_number_format_digits(lowest, 5).text,
                        sl_number_format_digits(highest, 5).text, angles->origin, coverage);
    if (angles->count > 2 && highest - lowest < 7)
        sl_findings_add_note(run->findings,
                             _("the angles span only %s°; if they are radians, write 'rad' in "
                               "their file or give a range in degrees"),
                             sl_number_format_digits(highest - lowest, 3).text);
}
