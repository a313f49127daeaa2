#include "core/io/series/named-axes.h"

#include "core/io/series/names.h"

#include <stdlib.h>
#include <string.h>

#define LETTERS "TZC"
#define AXES 3
/* More files than this that differ only after a "c" are no channels. */
#define MAX_LONE_CHANNELS 16

typedef struct {
    char *path;
    long double numbers[AXES];
} Member;

static int compare_numbers(const void *a, const void *b)
{
    long double first = *(const long double *)a, second = *(const long double *)b;
    return (first > second) - (first < second);
}

static int compare_members(const void *a, const void *b)
{
    int order = 0;
    for (int axis = 0; axis < AXES && order == 0; axis++)
        order = compare_numbers(&((const Member *)a)->numbers[axis],
                                &((const Member *)b)->numbers[axis]);
    return order;
}

static int64_t count_distinct(const Member *members, guint count, int axis)
{
    g_autofree long double *numbers = g_new(long double, count);
    for (guint i = 0; i < count; i++)
        numbers[i] = members[i].numbers[axis];
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    int64_t distinct = 1;
    for (guint i = 1; i < count; i++)
        distinct += numbers[i] != numbers[i - 1];
    return distinct;
}

/* Sets the place of each axis among the numbers that vary. Returns how many have one. */
static int find_places(const GPtrArray *paths, int *places)
{
    uint64_t counters = 0;
    for (guint i = 1; i < paths->len; i++)
        counters |= sl_names_compare(paths->pdata[i - 1], paths->pdata[i], false).counters;
    int named = 0;
    for (int place = 0; place < 63; place++) {
        char letter = counters >> place & 1 ? sl_name_axis(paths->pdata[0], place) : '\0';
        int axis = (int)strcspn(LETTERS, (char[]){letter, '\0'});
        if (axis < AXES && places[axis] < 0) {
            places[axis] = place;
            named++;
        }
    }
    return named;
}

bool sl_series_find_axes(const SlSeries *series, SlStackGrid *grid, GError **error)
{
    GPtrArray *paths = series->paths;
    int places[AXES] = {-1, -1, -1};
    int named = series->reads_reals ? 0 : find_places(paths, places);
    if (named == 0)
        return true;
    g_autofree Member *members = g_new0(Member, paths->len);
    for (guint i = 0; i < paths->len; i++) {
        members[i].path = paths->pdata[i];
        for (int axis = 0; axis < AXES; axis++)
            members[i].numbers[axis] =
                places[axis] < 0 ? 0 : sl_name_counter(members[i].path, places[axis]);
    }
    qsort(members, paths->len, sizeof *members, compare_members);
    for (guint i = 1; i < paths->len; i++)
        if (compare_members(&members[i - 1], &members[i]) == 0)
            return sl_fail(error, SL_ERROR_DATA,
                           _("%s: differs from %s in a number that is not named t, z or c; name it "
                             "so, or give each stage position its own folder"),
                           members[i].path, members[i - 1].path);

    SlStackGrid found = {count_distinct(members, paths->len, 0),
                         count_distinct(members, paths->len, 1),
                         count_distinct(members, paths->len, 2)};
    bool is_one_run = MAX(found.t, MAX(found.z, found.c)) == paths->len;
    if (is_one_run && (named > 1 || found.c > MAX_LONE_CHANNELS))
        return true;
    if ((double)found.t * (double)found.z * (double)found.c != paths->len)
        return sl_fail(error, SL_ERROR_DATA,
                       _("%s: the names give %lld time points, %lld slices and %lld channels, but "
                         "there are %u files; add the missing ones, or remove the incomplete set"),
                       members[0].path, (long long)found.t, (long long)found.z, (long long)found.c,
                       paths->len);
    for (guint i = 0; i < paths->len; i++)
        paths->pdata[i] = members[i].path;
    *grid = found;
    return true;
}
