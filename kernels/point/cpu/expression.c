#include "kernels/point/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

/* Pixels that each term is computed for at a time. */
#define SPAN 256

typedef struct {
    const SlExpressionData *data;
    int64_t plane;
    int left, y, count;
} Span;

SL_INLINE void fill(float *values, int count, float first, float step)
{
#pragma omp simd
    for (int i = 0; i < count; i++)
        values[i] = step == 0 ? first : first + (float)i;
}

SL_INLINE void gather(Span span, const float *dx, const float *dy, float *values)
{
    const SlExpressionData *data = span.data;
    const float *plane = data->source + span.plane * data->width * data->height;
    float right = (float)(data->width - 1), bottom = (float)(data->height - 1);
    for (int i = 0; i < span.count; i++) {
        int x = (int)fminf(fmaxf((float)(span.left + i) + roundf(dx[i]), 0), right);
        int y = (int)fminf(fmaxf((float)span.y + roundf(dy[i]), 0), bottom);
        values[i] = plane[y * data->width + x];
    }
}

static void load(Span span, const SlTerm *term, float *values)
{
    const SlExpressionData *data = span.data;
    int64_t slice = span.plane / data->channels, channel = span.plane % data->channels;
    int start = span.y * data->width + span.left;
    if (term->kind == SL_TERM_VALUE)
        memcpy(values, data->source + span.plane * data->width * data->height + start,
               span.count * sizeof(float));
    else if (term->kind == SL_TERM_OTHER)
        memcpy(values,
               data->other + slice * data->other_slice_stride +
                   channel * data->other_channel_stride + start,
               span.count * sizeof(float));
    else if (term->kind == SL_TERM_X)
        fill(values, span.count, (float)span.left, 1);
    else if (term->kind == SL_TERM_Y)
        fill(values, span.count, (float)(data->first_y + span.y), 0);
    else if (term->kind == SL_TERM_Z || term->kind == SL_TERM_CHANNEL)
        fill(values, span.count, (float)(term->kind == SL_TERM_Z ? data->first_z + slice : channel),
             0);
    else
        fill(values, span.count,
             term->kind == SL_TERM_NUMBER ? term->number : data->uniforms[term->uniform], 0);
}

typedef void (*Operator)(const float *first, const float *second, const float *third, float *values,
                         int count);

#define DEFINE(name, spelling, arity, value)                                                       \
    static void apply_##name(const float *first, const float *second, const float *third,          \
                             float *values, int count)                                             \
    {                                                                                              \
        _Pragma("omp simd") for (int i = 0; i < count; i++)                                        \
        {                                                                                          \
            __attribute__((unused)) float p = first[i], q = second[i], r = third[i];               \
            values[i] = (float)(value);                                                            \
        }                                                                                          \
    }
SL_OPERATORS(DEFINE)

#define LIST(name, ...) [SL_TERM_##name] = apply_##name,
static const Operator operators[] = {SL_OPERATORS(LIST)};

static void evaluate(const SlExpression *job, Span span, float (*values)[SPAN])
{
    for (int i = 0; i < job->term_count; i++) {
        const SlTerm *term = &job->terms[i];
        const int *operands = term->operands;
        if (term->kind < SL_TERM_AT)
            load(span, term, values[i]);
        else if (term->kind == SL_TERM_AT)
            gather(span, values[operands[0]], values[operands[1]], values[i]);
        else
            operators[term->kind](values[operands[0]], values[operands[1]], values[operands[2]],
                                  values[i], span.count);
    }
}

SlStatus sl_cpu_expression(SlDevice *device, const SlExpression *job)
{
    const SlExpressionData *data = &job->data;
    SL_SCRATCH scratch = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&scratch, device, job->term_count, sizeof(float[SPAN])));
    SL_PARALLEL_FOR(device, 8)
    for (int64_t row = 0; row < (int64_t)data->slices * data->channels * data->height; row++) {
        float(*values)[SPAN] = sl_cpu_own_part(&scratch);
        int width = sl_device_is_cancelled(device) ? 0 : data->width;
        for (int left = 0; left < width; left += SPAN) {
            Span span = {data, row / data->height, left, (int)(row % data->height),
                         sl_min(SPAN, width - left)};
            evaluate(job, span, values);
            memcpy(data->result + row * width + left, values[job->term_count - 1],
                   span.count * sizeof(float));
        }
    }
    return sl_cpu_outcome(device);
}
