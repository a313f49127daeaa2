/* The order and the spacing of slices, from their positions. */
#include "core/data/number.h"
#include "core/io/common/format.h"
#include "core/io/formats/dicom/dicom.h"

#include <math.h>
#include <string.h>

/* Positions are rounded in the file, so steps count as equal within this share. */
#define STEP_TOLERANCE 0.05
#define SAME_HEIGHT 1e-3

SlDicomSlice sl_dicom_slice(const SlDicomHeader *header, int64_t frame, int64_t index)
{
    SlDicomFrame place = sl_dicom_frame(header, frame);
    const double *row = header->orientation;
    const double *column = row + 3;
    double normal[3];
    for (int i = 0; i < 3; i++)
        normal[i] = row[(i + 1) % 3] * column[(i + 2) % 3] - row[(i + 2) % 3] * column[(i + 1) % 3];
    if (normal[0] == 0 && normal[1] == 0 && normal[2] == 0)
        normal[2] = 1;
    SlDicomSlice slice = {.index = index};
    for (int i = 0; i < 3; i++) {
        slice.height += normal[i] * place.position[i];
        slice.x += row[i] * place.position[i] / header->spacing[1];
        slice.y += column[i] * place.position[i] / header->spacing[0];
    }
    memcpy(slice.orientation, header->orientation, sizeof slice.orientation);
    return slice;
}

static int compare_heights(const void *a, const void *b)
{
    double first = ((const SlDicomSlice *)a)->height;
    double second = ((const SlDicomSlice *)b)->height;
    return (first > second) - (first < second);
}

static int compare_indices(const void *a, const void *b)
{
    int64_t first = ((const SlDicomSlice *)a)->index;
    int64_t second = ((const SlDicomSlice *)b)->index;
    return (first > second) - (first < second);
}

SlDicomSteps sl_dicom_sort_slices(GArray *slices)
{
    int64_t count = slices->len, volumes = 1;
    if (count < 2)
        return (SlDicomSteps){.volumes = 1};
    g_autoptr(GArray) sorted = g_array_copy(slices);
    g_array_sort(sorted, compare_heights);
    SlDicomSlice *slice = &g_array_index(sorted, SlDicomSlice, 0);
    double range = slice[count - 1].height - slice[0].height;
    double least_gap = SAME_HEIGHT * range / (double)(count - 1);
    while (volumes < count && !(slice[volumes].height - slice[0].height > least_gap))
        volumes++;
    int64_t depth = count / volumes;
    const SlDicomSteps unsorted = {.is_known = true, .volumes = 1};
    if (depth < 2 || count % volumes != 0)
        return unsorted;
    SlDicomSteps steps = {true, INFINITY, range / (double)(depth - 1), 0, volumes};
    for (int64_t i = 1; i < count; i++) {
        double gap = slice[i].height - slice[i - 1].height;
        if (i % volumes == 0 ? !(gap > least_gap) : !(gap <= least_gap))
            return unsorted;
        steps.min = i % volumes == 0 ? MIN(steps.min, gap) : steps.min;
        steps.max = MAX(steps.max, gap);
    }
    for (int64_t z = 0; z < depth; z++, slice += volumes) {
        qsort(slice, volumes, sizeof *slice, compare_indices);
        for (int64_t t = 0; t < volumes; t++)
            g_array_index(slices, SlDicomSlice, t * depth + z) = slice[t];
    }
    return steps;
}

void sl_dicom_set_depth(SlSource *source, SlDicomSteps steps)
{
    if (!steps.is_known)
        return;
    source->info.pixel_size.z = 0;
    if (steps.min == 0)
        sl_source_warn(source,
                       _("%s: the slices have no positions, or share them; they are read in the "
                         "order of their numbers"),
                       source->name);
    else if (steps.max - steps.min > STEP_TOLERANCE * steps.mean)
        sl_source_warn(source, _("%s: the slices are %s to %s mm apart; one may be missing"),
                       source->name, sl_number_format_digits(steps.min, 4).text,
                       sl_number_format_digits(steps.max, 4).text);
    else
        source->info.pixel_size.z =
            sl_length_micrometres(sl_round_digits(steps.mean, 9), sl_unit_micrometres("mm"));
}
