#include "kernels/runtime/cpu/fft.h"
#include "kernels/runtime/cpu/cpu.h"

#include <pthread.h>
#include <stdlib.h>

/* Plans live as long as the program: lengths are few, since all have only small prime factors. */
typedef struct Entry {
    int width, height;
    bool is_complex;
    SlCpuFft fft;
    struct Entry *next;
} Entry;

static pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;
static Entry *entries;

static Entry *make_entry(int width, int height, bool is_complex)
{
    /* FFTW_ESTIMATE touches no array, and picks the same algorithm, hence the same rounding, in
     * every run. The arrays only tell it their alignment. */
    _Alignas(64) static fftwf_complex samples[8], spectrum[8];
    Entry *entry = malloc(sizeof *entry);
    if (!entry)
        return NULL;
    *entry = (Entry){.width = width, .height = height, .is_complex = is_complex, .next = entries};
    if (is_complex) {
        entry->fft.forward =
            fftwf_plan_dft_1d(width, samples, spectrum, FFTW_FORWARD, FFTW_ESTIMATE);
        entry->fft.inverse =
            fftwf_plan_dft_1d(width, spectrum, samples, FFTW_BACKWARD, FFTW_ESTIMATE);
    } else {
        entry->fft.forward =
            fftwf_plan_dft_r2c_2d(height, width, *samples, spectrum, FFTW_ESTIMATE);
        entry->fft.inverse =
            fftwf_plan_dft_c2r_2d(height, width, spectrum, *samples, FFTW_ESTIMATE);
    }
    entries = entry;
    return entry;
}

static SlStatus find_plans(int width, int height, bool is_complex, SlCpuFft *fft)
{
    pthread_mutex_lock(&planner_lock);
    Entry *entry = entries;
    while (entry &&
           (entry->width != width || entry->height != height || entry->is_complex != is_complex))
        entry = entry->next;
    if (!entry)
        entry = make_entry(width, height, is_complex);
    pthread_mutex_unlock(&planner_lock);
    if (!entry || !entry->fft.forward || !entry->fft.inverse)
        return SL_OUT_OF_MEMORY;
    *fft = entry->fft;
    return SL_OK;
}

SlStatus sl_cpu_fft_real(int width, int height, SlCpuFft *fft)
{
    return find_plans(width, height, false, fft);
}

SlStatus sl_cpu_fft_complex(int length, SlCpuFft *fft)
{
    return find_plans(length, 1, true, fft);
}

/* Columns that are copied out together: two cache lines of each row. */
#define GROUP 16

/* Whole cache lines, and an odd number of them, so that the columns fall in different sets. */
static int64_t column_pitch(int length)
{
    return (sl_divide_up(length, 8) | 1) * 8;
}

static int first_index(SlCpuRows rows, int length)
{
    return (rows.first % length + length) % length;
}

SL_INLINE void apply_response(fftwf_complex *spectrum, fftwf_complex *response, int length)
{
    for (int i = 0; i < length; i++) {
        const float *gain = response[sl_min(i, length - i)];
        float real = spectrum[i][0], imaginary = spectrum[i][1];
        spectrum[i][0] = real * gain[0] - imaginary * gain[1];
        spectrum[i][1] = real * gain[1] + imaginary * gain[0];
    }
}

/* `scratch` has room for GROUP + 1 columns. Each transform's result lands one column lower. */
SL_VECTORIZED static void transform_group(const SlCpuColumnFft *job, const SlCpuFft *fft, int left,
                                          fftwf_complex *scratch)
{
    int group = sl_min(GROUP, job->columns - left), length = job->length;
    int64_t pitch = column_pitch(length);
    fftwf_complex *inputs = scratch + pitch, *results = job->response ? inputs : scratch;
    memset(inputs, 0, (size_t)(group * pitch) * sizeof *inputs);
    for (int row = 0, index = first_index(job->from, length); row < job->from.count; row++) {
        fftwf_complex *from = job->from.data + row * job->from.pitch + left;
        for (int i = 0; i < group; i++) {
            inputs[i * pitch + index][0] += from[i][0];
            inputs[i * pitch + index][1] += from[i][1];
        }
        index = index + 1 < length ? index + 1 : 0;
    }
    for (int64_t i = 0; i < group; i++) {
        fftwf_complex *input = inputs + i * pitch;
        if (job->response) {
            fftwf_execute_dft(fft->forward, input, scratch);
            apply_response(scratch, job->response + (left + i) * (length / 2 + 1), length);
            fftwf_execute_dft(fft->inverse, scratch, input);
        } else {
            fftwf_execute_dft(job->is_inverse ? fft->inverse : fft->forward, input, input - pitch);
        }
    }
    for (int row = 0, index = first_index(job->to, length); row < job->to.count; row++) {
        fftwf_complex *to = job->to.data + row * job->to.pitch + left;
        for (int i = 0; i < group; i++)
            memcpy(to[i], results[i * pitch + index], sizeof *to);
        index = index + 1 < length ? index + 1 : 0;
    }
}

SlStatus sl_cpu_fft_columns(SlDevice *device, const SlCpuColumnFft *job)
{
    SlCpuFft fft;
    SL_SCRATCH scratch = {0};
    SL_TRY(sl_cpu_fft_complex(job->length, &fft));
    SL_TRY(sl_cpu_allocate_per_thread(&scratch, device, (GROUP + 1) * column_pitch(job->length),
                                      sizeof(fftwf_complex)));
    SL_PARALLEL_FOR(device, 1)
    for (int left = 0; left < job->columns; left += GROUP)
        if (!sl_device_is_cancelled(device))
            transform_group(job, &fft, left, sl_cpu_own_part(&scratch));
    return sl_cpu_outcome(device);
}
