/* Overlap-save: each thread transforms tiles that stay in its cache. The weights are real, so two
 * tiles of one plane go through each complex transform, as its real and imaginary parts. */
#include "kernels/filter/cpu/border.h"
#include "kernels/filter/kernels.h"
#include "kernels/point/kernels.h"
#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/fft.h"

#define MIN_TILE 128
#define CACHED_TILE 512
/* Columns that are copied out together: a cache line of each row. */
#define GROUP 8

typedef struct {
    int width, height;
    int step_x, step_y; /* the results that a tile yields */
    int64_t across, count;
    SlCpuFft row_fft, column_fft;
    fftwf_complex *response; /* column after column */
} Tiling;

/* A thread's scratch. */
typedef struct {
    fftwf_complex *rows, *columns, *line;
    float *halves[2];
} Work;

/* A cache line more than a power of two, so that lines fall in different sets. */
static int64_t pitch_of(int length)
{
    return length + GROUP;
}

static int64_t work_size(const Tiling *tiling)
{
    return tiling->height * pitch_of(tiling->width) + GROUP * pitch_of(tiling->height) +
           sl_max(tiling->width, tiling->height) + tiling->width;
}

static Work lay_out_work(const Tiling *tiling, fftwf_complex *memory)
{
    Work work = {.rows = memory};
    work.columns = work.rows + tiling->height * pitch_of(tiling->width);
    work.line = work.columns + GROUP * pitch_of(tiling->height);
    work.halves[0] = work.line[sl_max(tiling->width, tiling->height)];
    work.halves[1] = work.halves[0] + tiling->width;
    return work;
}

SL_INLINE void transform_halves(const Tiling *tiling, Work work, int y)
{
    int width = tiling->width;
#pragma omp simd
    for (int x = 0; x < width; x++) {
        work.line[x][0] = work.halves[0][x];
        work.line[x][1] = work.halves[1][x];
    }
    fftwf_execute_dft(tiling->row_fft.forward, work.line, work.rows + y * pitch_of(width));
}

SL_INLINE void copy_group(const Tiling *tiling, Work work, int left, int rows, bool is_back)
{
    int64_t row_pitch = pitch_of(tiling->width), column_pitch = pitch_of(tiling->height);
    for (int y = 0; y < rows; y++) {
#pragma GCC unroll 8
        for (int i = 0; i < GROUP; i++) {
            float *in_row = work.rows[y * row_pitch + left + i];
            float *in_column = work.columns[i * column_pitch + y];
            memcpy(is_back ? in_row : in_column, is_back ? in_column : in_row,
                   sizeof(fftwf_complex));
        }
    }
}

static void transform_weights(const SlFilter *job, const Tiling *tiling, Work work)
{
    float scale = 1 / ((float)tiling->width * (float)tiling->height);
    memset(work.rows, 0, (size_t)work_size(tiling) * sizeof *work.rows);
    for (int y = 0; y < job->y.taps; y++) {
        for (int x = 0; x < job->x.taps; x++)
            work.halves[0][x] = scale * job->weights[(int64_t)y * job->x.taps + x];
        transform_halves(tiling, work, y);
    }
    for (int64_t x = 0; x < tiling->width; x++) {
        if (x % GROUP == 0)
            copy_group(tiling, work, (int)x, job->y.taps, false);
        fftwf_execute_dft(tiling->column_fft.forward,
                          work.columns + x % GROUP * pitch_of(tiling->height),
                          tiling->response + x * tiling->height);
    }
}

/* A correlation multiplies by the conjugate of the weights' spectrum. */
SL_INLINE void correlate_columns(const Tiling *tiling, Work work)
{
    int height = tiling->height;
    for (int64_t x = 0; x < tiling->width; x++) {
        fftwf_complex *column = work.columns + x % GROUP * pitch_of(height);
        fftwf_complex *response = tiling->response + x * height;
        if (x % GROUP == 0)
            copy_group(tiling, work, (int)x, height, false);
        fftwf_execute_dft(tiling->column_fft.forward, column, work.line);
#pragma omp simd
        for (int y = 0; y < height; y++) {
            float real = work.line[y][0], imaginary = work.line[y][1];
            work.line[y][0] = real * response[y][0] + imaginary * response[y][1];
            work.line[y][1] = imaginary * response[y][0] - real * response[y][1];
        }
        fftwf_execute_dft(tiling->column_fft.inverse, work.line, column);
        if (x % GROUP == GROUP - 1)
            copy_group(tiling, work, (int)x + 1 - GROUP, tiling->step_y, true);
    }
}

/* The tiles `first` and first + 1 of a plane. The second may lie below the result. */
SL_VECTORIZED static void filter_pair(const SlFilter *job, const Tiling *tiling, int64_t plane,
                                      int64_t first, fftwf_complex *memory)
{
    Work work = lay_out_work(tiling, memory);
    const float *source = job->source + plane * job->x.length * job->y.length;
    float *result = job->result + plane * job->x.result_length * job->y.result_length;
    int lefts[2], tops[2];
    for (int half = 0; half < 2; half++) {
        lefts[half] = (int)((first + half) % tiling->across) * tiling->step_x;
        tops[half] = (int)((first + half) / tiling->across) * tiling->step_y;
    }
    for (int y = 0; y < tiling->height; y++) {
        for (int half = 0; half < 2; half++) {
            int64_t row =
                sl_border_index(tops[half] + y - job->y.before, job->y.length, job->border);
            bool is_empty = row < 0 || first + half == tiling->count;
            sl_cpu_pad_row(work.halves[half], tiling->width,
                           is_empty ? NULL : source + row * job->x.length, job->x.length,
                           lefts[half] - job->x.before, job->border);
        }
        transform_halves(tiling, work, y);
    }
    correlate_columns(tiling, work);
    for (int64_t y = 0; y < sl_min(tiling->step_y, job->y.result_length - tops[0]); y++) {
        fftwf_execute_dft(tiling->row_fft.inverse, work.rows + y * pitch_of(tiling->width),
                          work.line);
        for (int half = 0; half < 2 && tops[half] + y < job->y.result_length; half++) {
            float *to = result + (tops[half] + y) * job->x.result_length + lefts[half];
            int columns = sl_min(tiling->step_x, job->x.result_length - lefts[half]);
#pragma omp simd
            for (int x = 0; x < columns; x++)
                to[x] = work.line[x][half];
        }
    }
}

SlStatus sl_cpu_filter_fft(SlDevice *device, const SlFilter *job)
{
    /* A transform would spread a value that is not finite over its whole tile. */
    SlRange range;
    int64_t count = job->planes * job->x.length * job->y.length;
    SL_TRY(sl_cpu_find_range(device, &(SlFindRange){job->source, count, 1, count, &range}));
    if (range.not_finite > 0)
        return sl_cpu_filter_dense(device, job);

    Tiling tiling = {.width = sl_filter_tile_length(job->x, MIN_TILE, CACHED_TILE),
                     .height = sl_filter_tile_length(job->y, MIN_TILE, CACHED_TILE)};
    tiling.step_x = tiling.width - job->x.taps + 1;
    tiling.step_y = tiling.height - job->y.taps + 1;
    tiling.across = sl_divide_up(job->x.result_length, tiling.step_x);
    tiling.count = tiling.across * sl_divide_up(job->y.result_length, tiling.step_y);
    SL_SCRATCH work = {0};
    SL_SCRATCH response = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&work, device, work_size(&tiling), sizeof(fftwf_complex)));
    SL_TRY(sl_buffer_allocate(&response, device, (int64_t)tiling.width * tiling.height,
                              sizeof(fftwf_complex)));
    SL_TRY(sl_cpu_fft_complex(tiling.width, &tiling.row_fft));
    SL_TRY(sl_cpu_fft_complex(tiling.height, &tiling.column_fft));
    tiling.response = response.data;
    transform_weights(job, &tiling, lay_out_work(&tiling, work.data));

    int64_t pairs = sl_divide_up(tiling.count, 2);
    SL_PARALLEL_FOR(device, 1)
    for (int64_t pair = 0; pair < job->planes * pairs; pair++)
        if (!sl_device_is_cancelled(device))
            filter_pair(job, &tiling, pair / pairs, pair % pairs * 2, sl_cpu_own_part(&work));
    return sl_cpu_outcome(device);
}
