/* The angles of a scan, from a text file or a data set. */
#include "core/data/number.h"
#include "core/io/common/format.h"
#include "core/io/common/pattern.h"
#include "core/io/text/cells.h"
#include "core/io/text/grid.h"
#include "core/io/text/text.h"

#include <math.h>
#include <string.h>

#define ANGLE_NAME "(?i)angle|theta|tilt|omega|phi\\b|\\b(rot|deg|rad(ians?)?\\b)"
#define COUNTER_NAME "(?i)^(index|idx|frame|image|projection|view|n[or]\\.?|number)$"
#define SAYS_RADIANS "(?i)(^|[^a-z])rad(ians?)?([^a-z]|$)"
#define SAYS_DEGREES "(?i)(^|[^a-z])deg(rees?)?([^a-z]|$)|\u00b0"

/* In a title or a comment, a unit counts only in these forms: "rad", "angles in rad", "theta
 * (rad)", "unit: rad" or "converted to rad". */
#define DECLARES(unit)                                                                             \
    "(?im)(^[^a-z0-9\\n]*|\\b(in|to|as|are|is|units?|angles?|theta|tilts?|omega|phi)[ "            \
    "\\t\"',;:=/_]+|[[(])"                                                                         \
    "(" unit ")[^a-z0-9\\n]*?($|[]),;.])"
#define RADIANS "rad(ians?)?"
#define DEGREES "deg(rees?)?|\u00b0"

/* Fewer angles within a few degrees may well be meant so. */
#define MIN_SCAN_ANGLES 8

static double range_of(const GArray *angles)
{
    double low = INFINITY;
    double high = -INFINITY;
    for (guint i = 0; i < angles->len; i++) {
        low = MIN(low, g_array_index(angles, double, i));
        high = MAX(high, g_array_index(angles, double, i));
    }
    return high - low;
}

bool sl_angles_look_like_radians(const GArray *angles)
{
    double range = range_of(angles);
    return range > G_PI / 2 && range < 2.02 * G_PI;
}

void sl_angles_to_degrees(GArray *radians)
{
    for (guint i = 0; i < radians->len; i++)
        g_array_index(radians, double, i) *= 180 / G_PI;
}

/* True if two names give different units, and so may be of the same angles. */
static bool differ_in_unit(const char *a, const char *b)
{
    return (sl_matches(SAYS_RADIANS, a) && sl_matches(SAYS_DEGREES, b)) ||
           (sl_matches(SAYS_DEGREES, a) && sl_matches(SAYS_RADIANS, b));
}

/* Sets *found to the column that is named as angles, or to -1. */
static bool find_angle_column(const SlTable *table, const char *path, int *found, GError **error)
{
    *found = -1;
    for (int column = 0; table->rows > 1 && column < table->columns; column++) {
        const char *name = table->names[column];
        if (!sl_matches(ANGLE_NAME, name))
            continue;
        if (*found < 0)
            *found = column;
        else if (!differ_in_unit(table->names[*found], name))
            return sl_fail(error, SL_ERROR_DATA,
                           _("%s: both \"%s\" and \"%s\" could be the angles; keep one of them"),
                           path, sl_excerpt(table->names[*found]).text, sl_excerpt(name).text);
    }
    return true;
}

/* A lone column is not the angles if it counts frames, or stands beside an empty one of angles. */
static bool check_lone_column(const char *name, const char *text, const char *path, GError **error)
{
    const char *start = *name ? g_strrstr(text, name) : NULL;
    while (start && start > text && start[-1] != '\n')
        start--;
    g_autofree char *header = start ? g_strndup(start, strcspn(start, "\n")) : g_strdup("");
    if (!sl_matches(COUNTER_NAME, name) && !sl_matches(ANGLE_NAME, header))
        return true;
    return sl_fail(error, SL_ERROR_DATA, _("%s: only the column \"%s\" has numbers, but no angles"),
                   path, sl_excerpt(name).text);
}

static GArray *column_new(const SlTable *table, int column)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(double));
    for (int64_t row = 0; row < table->rows; row++)
        g_array_append_vals(numbers, &sl_table_row(table, row)[column], 1);
    return numbers;
}

/* `heading` is that of the column if it names a unit, and else NULL. */
static bool convert_to_degrees(GArray *angles, const char *heading, const char *text,
                               const char *path, GError **error)
{
    bool says_radians =
        heading ? sl_matches(SAYS_RADIANS, heading) : sl_matches(DECLARES(RADIANS), text);
    bool says_degrees = heading ? sl_matches(SAYS_DEGREES, heading)
                                : sl_matches(DECLARES(DEGREES) "|\\d ?\u00b0[^a-z\\n]*$", text);
    double range = range_of(angles);
    /* Steps of half a radian are no scan, so such a remark tells of something else. */
    if (says_radians && !heading && angles->len >= MIN_SCAN_ANGLES && range > 0.5 * angles->len &&
        !sl_angles_look_like_radians(angles))
        return says_degrees ||
               sl_fail(error, SL_ERROR_DATA,
                       _("%s: names radians, but the angles span %s; write \"degrees\" above them"),
                       path, sl_number_format_digits(range, 3).text);
    bool may_be_radians = (angles->len >= MIN_SCAN_ANGLES && sl_angles_look_like_radians(angles)) ||
                          (sl_matches(SAYS_RADIANS, text) && range < 2.02 * G_PI);
    if (says_radians && !says_degrees)
        sl_angles_to_degrees(angles);
    else if (says_radians == says_degrees && may_be_radians)
        return sl_fail(
            error, SL_ERROR_DATA,
            _("%s: the angles span only %s; write \"radians\" or \"degrees\" above them"), path,
            sl_number_format_digits(range, 3).text);
    return true;
}

GArray *sl_angles_read(const char *path, GError **error)
{
    g_autofree char *text = sl_text_read(path, error);
    g_autoptr(SlTable) table = text ? sl_grid_parse(text, path, true, error) : NULL;
    int column = -1;
    if (!table || !find_angle_column(table, path, &column, error))
        return NULL;
    if (column < 0 && table->columns == 1 && table->rows > 1 &&
        !check_lone_column(table->names[0], text, path, error))
        return NULL;
    g_autoptr(GArray) angles =
        column >= 0 ? column_new(table, column) : sl_grid_as_list(table, path, error);
    const char *heading = column >= 0 ? table->names[column] : "";
    bool has_own_unit =
        sl_matches(SAYS_RADIANS "|" SAYS_DEGREES, heading) &&
        sl_matches(DECLARES(RADIANS "|" DEGREES) "|^(?!from )\\S+( \\S+)?$", heading);
    if (!angles || !convert_to_degrees(angles, has_own_unit ? heading : NULL, text, path, error))
        return NULL;
    return g_steal_pointer(&angles);
}

void sl_source_set_angles(SlSource *source, const GArray *degrees, const char *origin)
{
    SlImageInfo *info = &source->info;
    int64_t count = info->kind == SL_KIND_SINOGRAM ? info->shape.y : info->shape.z;
    guint finite = 0;
    for (guint i = 0; i < degrees->len; i++)
        finite += isfinite(g_array_index(degrees, double, i)) != 0;
    if (degrees->len != count || finite != count)
        info->unmatched_angles = finite != count ? finite : degrees->len;
    if (degrees->len != count || finite != count)
        sl_source_warn(source, _("%s: %s is left out: it has %u angles for %lld projections"),
                       source->name, origin, finite, (long long)count);
    else if (count > 1 && range_of(degrees) == 0)
        sl_source_warn(source, _("%s: %s is left out: its angles are all the same"), source->name,
                       origin);
    else
        info->angles = g_memdup2(degrees->data, count * sizeof(double));
}
