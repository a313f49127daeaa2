#include "kernels/filter/cpu/border.h"
#include "kernels/filter/kernels.h"
#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/fft.h"

typedef struct {
    int width, height, depth;
    int64_t pitch, area; /* of the spectrum; its rows are aligned */
    SlCpuFft row_fft;
    SlBuffer *lines; /* one for each thread */
} Circle;

static SlStatus transform_planes(SlDevice *device, const Circle *circle, fftwf_complex *spectrum,
                                 int planes, bool is_inverse)
{
    for (int z = 0; z < planes; z++) {
        SlCpuRows rows = {spectrum + z * circle->area, circle->pitch, 0, circle->height};
        SL_TRY(sl_cpu_fft_columns(device, &(SlCpuColumnFft){rows, rows, circle->width / 2 + 1,
                                                            circle->height, is_inverse, NULL}));
    }
    return SL_OK;
}

static SlStatus transform_depth(SlDevice *device, const Circle *circle, fftwf_complex *spectrum,
                                bool is_inverse)
{
    SlCpuRows planes = {spectrum, circle->area, 0, circle->depth};
    return sl_cpu_fft_columns(device, &(SlCpuColumnFft){planes, planes, (int)circle->area,
                                                        circle->depth, is_inverse, NULL});
}

/* Of one channel of the job's source, with its borders. */
static SlStatus transform(SlDevice *device, const SlVolumeFilter *job, int channel,
                          const Circle *circle, fftwf_complex *spectrum)
{
    SL_PARALLEL_FOR(device, 32)
    for (int64_t row = 0; row < (int64_t)circle->depth * circle->height; row++) {
        int64_t z = sl_border_index((int)(row / circle->height) - job->z.before, job->z.length,
                                    job->border);
        int y = sl_border_index((int)(row % circle->height) - job->y.before, job->y.length,
                                job->border);
        memset(spectrum + row * circle->pitch, 0, (size_t)circle->pitch * sizeof *spectrum);
        if (z < 0 || y < 0)
            continue;
        float *line = sl_cpu_own_part(circle->lines);
        sl_cpu_pad_row(line, circle->width,
                       job->source +
                           ((z * job->channels + channel) * job->y.length + y) * job->x.length,
                       job->x.length, -job->x.before, job->border);
        fftwf_execute_dft_r2c(circle->row_fft.forward, line, spectrum + row * circle->pitch);
    }
    SL_TRY(transform_planes(device, circle, spectrum, circle->depth, false));
    return transform_depth(device, circle, spectrum, false);
}

/* A correlation multiplies by the conjugate of the weights' spectrum. */
SL_VECTORIZED static void multiply_conjugate(fftwf_complex *spectrum, fftwf_complex *response,
                                             int count, float scale)
{
#pragma omp simd
    for (int i = 0; i < count; i++) {
        float real = scale * spectrum[i][0], imaginary = scale * spectrum[i][1];
        spectrum[i][0] = real * response[i][0] + imaginary * response[i][1];
        spectrum[i][1] = imaginary * response[i][0] - real * response[i][1];
    }
}

static SlStatus filter_channel(SlDevice *device, const SlVolumeFilter *job, int channel,
                               const Circle *circle, fftwf_complex *spectrum)
{
    fftwf_complex *response = job->response->data;
    int64_t count = circle->depth * circle->area, height = job->y.result_length;
    float scale = 1 / ((float)circle->width * (float)circle->height * (float)circle->depth);
    SL_TRY(transform(device, job, channel, circle, spectrum));
    SL_PARALLEL_FOR(device, 1)
    for (int64_t start = 0; start < count; start += SL_CPU_CHUNK)
        multiply_conjugate(spectrum + start, response + start, sl_cpu_chunk_length(start, count),
                           scale);
    SL_TRY(transform_depth(device, circle, spectrum, true));
    SL_TRY(transform_planes(device, circle, spectrum, job->z.result_length, true));
    SL_PARALLEL_FOR(device, 32)
    for (int64_t row = 0; row < job->z.result_length * height; row++) {
        int64_t z = row / height, y = row % height;
        float *line = sl_cpu_own_part(circle->lines);
        fftwf_execute_dft_c2r(circle->row_fft.inverse,
                              spectrum + z * circle->area + y * circle->pitch, line);
        memcpy(job->result + ((z * job->channels + channel) * height + y) * job->x.result_length,
               line, (size_t)job->x.result_length * sizeof *line);
    }
    return SL_OK;
}

SlStatus sl_cpu_filter_volume(SlDevice *device, const SlVolumeFilter *job)
{
    SL_SCRATCH lines = {0};
    SL_SCRATCH spectrum = {0};
    Circle circle = {sl_circle_length(job->x, job->border), sl_circle_length(job->y, job->border),
                     sl_circle_length(job->z, job->border), .lines = &lines};
    circle.pitch = sl_divide_up(circle.width / 2 + 1, 8) * 8;
    circle.area = circle.pitch * circle.height;
    if (circle.area > INT32_MAX / 2)
        return SL_OUT_OF_MEMORY;
    SL_TRY(sl_cpu_fft_real(circle.width, 1, &circle.row_fft));
    SL_TRY(sl_cpu_allocate_per_thread(&lines, device, circle.width, sizeof(float)));
    SL_TRY(
        sl_buffer_allocate(&spectrum, device, circle.depth * circle.area, sizeof(fftwf_complex)));
    if (!job->response->data) {
        SlVolumeFilter weights = sl_weights_as_source(job, job->weights);
        SL_TRY(transform(device, &weights, 0, &circle, spectrum.data));
        SL_TRY(sl_buffer_upload(job->response, device, spectrum.data, 1, spectrum.bytes));
    }
    for (int channel = 0; channel < job->channels; channel++)
        SL_TRY(filter_channel(device, job, channel, &circle, spectrum.data));
    return SL_OK;
}
