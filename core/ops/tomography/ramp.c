#include "core/ops/tomography/ramp.h"

#include "core/data/list.h"
#include "kernels/runtime/cpu/fft.h"

/* `frequency` is in cycles per bin, up to 1/2. */
static double window(SlRampFilter filter, double frequency)
{
    switch (filter) {
    case SL_RAMP_SHEPP_LOGAN:
        return frequency > 0 ? sin(SL_PI * frequency) / (SL_PI * frequency) : 1;
    case SL_RAMP_COSINE:
        return cos(SL_PI * frequency);
    case SL_RAMP_HAMMING:
        return 0.54 + 0.46 * cos(2 * SL_PI * frequency);
    case SL_RAMP_HANN:
        return 0.5 + 0.5 * cos(2 * SL_PI * frequency);
    case SL_RAMP_PARZEN: /* flat at 0; a window that slopes there lowers every plateau */
        return frequency < 0.25 ? 1 - 24 * frequency * frequency * (1 - 2 * frequency)
                                : 2 * pow(1 - 2 * frequency, 3);
    default:
        return 1;
    }
}

/* The ramp is built in real space, h(0) = 1/4 and h(k) = -1 / (pi k)^2 for odd k (Kak and Slaney
 * 1988). Sampling |frequency| instead would lower the whole slice. */
static SlStatus design(SlDevice *host, SlRampFilter filter, int length, float *response)
{
    SlCpuFft fft;
    SL_SCRATCH taps = {0};
    SL_SCRATCH spectrum = {0};
    SL_TRY(sl_cpu_fft_real(length, 1, &fft));
    SL_TRY(sl_buffer_allocate(&taps, host, length, sizeof(float)));
    SL_TRY(sl_buffer_allocate(&spectrum, host, length / 2 + 1, sizeof(fftwf_complex)));
    float *tap = taps.data;
    for (int i = 0; i < length; i++) {
        double distance = MIN(i, length - i);
        tap[i] = i % 2 == 1 ? (float)(-1 / (SL_PI * SL_PI * distance * distance)) : 0;
    }
    tap[0] = 0.25F;
    fftwf_complex *ramp = spectrum.data;
    fftwf_execute_dft_r2c(fft.forward, tap, ramp);
    for (int i = 0; i <= length / 2; i++) {
        double gain = filter == SL_RAMP_NONE ? 1 : ramp[i][0] * window(filter, (double)i / length);
        response[i] = (float)(gain / length);
    }
    return SL_OK;
}

typedef struct {
    SlRampFilter filter;
    int length;
    float response[];
} Design;

/* The last one is kept, for a centre that is being dragged. */
SlStatus sl_ramp_response(SlDevice *host, SlRampFilter filter, int length, float *response)
{
    static GPrivate last = G_PRIVATE_INIT(g_free);
    Design *known = g_private_get(&last);
    size_t bytes = (length / 2 + 1) * sizeof *response;
    if (known && known->filter == filter && known->length == length) {
        memcpy(response, known->response, bytes);
        return SL_OK;
    }
    SL_TRY(design(host, filter, length, response));
    SL_TRY(SL_ALLOCATE_WITH_ARRAY(known, response, length / 2 + 1));
    *known = (Design){filter, length};
    memcpy(known->response, response, bytes);
    g_private_replace(&last, known);
    return SL_OK;
}
