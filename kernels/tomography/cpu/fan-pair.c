/* The slice is held twice, as its rows and as its columns, each with a zero before it and two
 * after. A ray crosses the lines of one of the two, so a thread can own a line. */
#include "kernels/tomography/cpu/fan-pair.h"

#include "kernels/runtime/cpu/cpu.h"

#define BATCH 256

/* Bins of one view whose rays cross the same lines. */
typedef struct {
    int view, first, end;
    bool crosses_columns;
} Sector;

typedef struct {
    SlBuffer values, sectors;
    float *starts, *slopes, *weights; /* of each ray */
    float *lines[2];                  /* the rows, and the columns */
    int sector_count;
} Fans;

static void clear_fans(Fans *fans)
{
    sl_buffer_release(&fans->values);
    sl_buffer_release(&fans->sectors);
}

static int count_lines(const SlConePair *job, bool are_columns)
{
    return are_columns ? job->width : job->height;
}

static float *line_of(const SlConePair *job, const Fans *fans, bool is_column, int index)
{
    return fans->lines[is_column] + (int64_t)index * (count_lines(job, !is_column) + 3);
}

static SlStatus open_fans(Fans *fans, SlDevice *device, const SlConePair *job)
{
    int64_t rays = (int64_t)job->count * job->bins,
            held = (int64_t)(job->width + 3) * (job->height + 3);
    SL_TRY(sl_buffer_allocate(&fans->values, device, 3 * rays + 2 * held, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&fans->sectors, device, rays, sizeof(Sector)));
    fans->starts = fans->values.data;
    fans->slopes = fans->starts + rays;
    fans->weights = fans->slopes + rays;
    fans->lines[0] = fans->weights + rays;
    fans->lines[1] = fans->lines[0] + held;
    memset(fans->lines[0], 0, 2 * (size_t)held * sizeof(float));
    Sector *sectors = fans->sectors.data;
    for (int64_t i = 0; i < rays; i++) {
        int view = (int)(i / job->bins), bin = (int)(i % job->bins);
        SlConeRay ray = sl_cone_ray(job, &job->poses[view], bin, 0);
        fans->starts[i] = ray.start[ray.axis];
        fans->slopes[i] = ray.slope[ray.axis];
        fans->weights[i] = ray.length;
        if (bin == 0 || sectors[fans->sector_count - 1].crosses_columns != (ray.axis == 0))
            sectors[fans->sector_count++] = (Sector){view, bin, bin, ray.axis == 0};
        sectors[fans->sector_count - 1].end++;
    }
    return SL_OK;
}

/* Where a ray crosses the line at t, among the values held. */
SL_INLINE float cross(float start, float slope, float t, int length, int *place)
{
    float at = slope * t + start + (float)(length + 1) / 2;
    return sl_split(sl_minf(sl_maxf(at, 0), (float)(length + 1)), place);
}

SL_VECTORIZED static void project_sector(const SlConePair *job, const Fans *fans, Sector sector)
{
    int lines = count_lines(job, sector.crosses_columns),
        length = count_lines(job, !sector.crosses_columns);
    int64_t first = (int64_t)sector.view * job->bins;
    const float *starts = fans->starts + first, *slopes = fans->slopes + first;
    float *sums = job->views + sector.view * job->view_stride;
    memset(sums + sector.first, 0, (size_t)(sector.end - sector.first) * sizeof *sums);
    for (int index = 0; index < lines; index++) {
        const float *line = line_of(job, fans, sector.crosses_columns, index);
        float t = (float)index - (float)(lines - 1) / 2;
#pragma omp simd
        for (int bin = sector.first; bin < sector.end; bin++) {
            int place;
            float share = cross(starts[bin], slopes[bin], t, length, &place);
            sums[bin] += line[place] + share * (line[place + 1] - line[place]);
        }
    }
    for (int bin = sector.first; bin < sector.end; bin++)
        sums[bin] *= fans->weights[first + bin];
}

SlStatus sl_cpu_project_fan(SlDevice *device, const SlConePair *job)
{
    __attribute__((cleanup(clear_fans))) Fans fans = {0};
    SL_TRY(open_fans(&fans, device, job));
    for (int y = 0; y < job->height; y++)
        for (int x = 0; x < job->width; x++)
            line_of(job, &fans, false, y)[x + 1] = line_of(job, &fans, true, x)[y + 1] =
                job->volume[(int64_t)y * job->width + x];
    SL_PARALLEL_FOR(device, 1)
    for (int i = 0; i < fans.sector_count; i++)
        if (!sl_device_is_cancelled(device))
            project_sector(job, &fans, ((const Sector *)fans.sectors.data)[i]);
    return sl_cpu_outcome(device);
}

/* Neighbouring rays add to the same values, so that part does not vectorise. It takes them in
 * strides, which keeps one addition from waiting for the last. */
SL_VECTORIZED static void add_to_line(const SlConePair *job, const Fans *fans, bool is_column,
                                      int index)
{
    int lines = count_lines(job, is_column), length = count_lines(job, !is_column), places[BATCH];
    float *line = line_of(job, fans, is_column, index), t = (float)index - (float)(lines - 1) / 2;
    float nears[BATCH], fars[BATCH];
    const Sector *sectors = fans->sectors.data;
    for (const Sector *sector = sectors; sector < sectors + fans->sector_count; sector++)
        for (int bin = sector->first; sector->crosses_columns == is_column && bin < sector->end;
             bin += BATCH) {
            int64_t first = (int64_t)sector->view * job->bins + bin;
            const float *starts = fans->starts + first, *slopes = fans->slopes + first,
                        *weights = fans->weights + first;
            int count = sl_min(BATCH, sector->end - bin);
#pragma omp simd
            for (int i = 0; i < count; i++) {
                fars[i] = weights[i] * cross(starts[i], slopes[i], t, length, &places[i]);
                nears[i] = weights[i] - fars[i];
            }
            for (int phase = 0; phase < 4; phase++)
                for (int i = phase; i < count; i += 4) {
                    line[places[i]] += nears[i];
                    line[places[i] + 1] += fars[i];
                }
        }
}

SlStatus sl_cpu_transpose_fan(SlDevice *device, const SlConePair *job)
{
    __attribute__((cleanup(clear_fans))) Fans fans = {0};
    SL_TRY(open_fans(&fans, device, job));
    for (int64_t i = 0; i < (int64_t)job->count * job->bins; i++)
        fans.weights[i] *= job->views[i / job->bins * job->view_stride + i % job->bins];
    SL_PARALLEL_FOR(device, 4)
    for (int i = 0; i < job->height + job->width; i++)
        if (!sl_device_is_cancelled(device))
            add_to_line(job, &fans, i >= job->height, i < job->height ? i : i - job->height);
    for (int y = 0; y < job->height; y++)
        for (int x = 0; x < job->width; x++)
            job->volume[(int64_t)y * job->width + x] =
                sl_pair_holds(job, x, y)
                    ? line_of(job, &fans, false, y)[x + 1] + line_of(job, &fans, true, x)[y + 1]
                    : 0;
    return sl_cpu_outcome(device);
}
