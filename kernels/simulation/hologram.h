/* Phase-only holograms. A pixel lies at (u, v) from the pixel (width / 2, height / 2). */
#pragma once

#include "kernels/runtime/cpu/elementary.h"

typedef struct __attribute__((aligned(8))) {
    float re, im;
} SlComplex;

SL_INLINE SlComplex sl_complex(float re, float im)
{
    SlComplex number = {re, im};
    return number;
}

SL_INLINE SlComplex sl_times(SlComplex a, SlComplex b)
{
    return sl_complex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/* a conj(b) */
SL_INLINE SlComplex sl_times_conjugate(SlComplex a, SlComplex b)
{
    return sl_complex(a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im);
}

/* Of modulus 1. The origin has the phase 0, as in sl_angle(). */
SL_INLINE SlComplex sl_unit_phasor(SlComplex a)
{
    float square = a.re * a.re + a.im * a.im, scale = 1 / sqrtf(sl_maxf(square, 1e-30F));
    return sl_complex(square > 1e-30F ? a.re * scale : 1, a.im * scale);
}

SL_INLINE SlComplex sl_phasor_of_turns(double turns)
{
    float angle = (float)(2 * SL_PI * (turns - rint(turns)));
    return sl_complex(cosf(angle), sinf(angle));
}

/* Turns for each u^2 + v^2, of a lens with so many at the rim of the inscribed circle. */
SL_INLINE double sl_lens_curvature(double defocus, int width, int height)
{
    double side = sl_min(width, height);
    return 4 * defocus / (side * side);
}

/* exp(i charge atan2(v, u)) */
SL_INLINE SlComplex sl_vortex(int u, int v, int charge)
{
    SlComplex turn = sl_unit_phasor(sl_complex((float)u, (float)(charge < 0 ? -v : v)));
    SlComplex power = {1, 0};
    for (int rest = charge < 0 ? -charge : charge; rest > 0; rest /= 2) {
        power = rest % 2 ? sl_times(power, turn) : power;
        turn = sl_times(turn, turn);
    }
    return power;
}

/* Its wave has the phase 2 pi (x u / width + y v / height), with a lens's and a vortex's. */
typedef struct {
    float x, y; /* in pixels of the far field, from the optical axis */
    float defocus;
    int charge;
} SlTrap;

/* Writes the phase of the sum of the traps' waves, each times its coefficient. A trap's overlap is
 * then the sum over the pixels of exp(i phase) conj(wave).
 *
 * tabulate_waves fills `waves` for superpose. superpose_on_grid needs none and goes through FFTs,
 * for distinct traps on whole pixels without defocus or charge; there (u, v) counts from pixel 0.
 */
typedef struct {
    int width, height, count;
    const SlTrap *traps;
    /* A wave is a function of u times one of v. Each trap has the real parts of the first, its
     * imaginary parts, and then the second as pairs. */
    float *waves;
    const SlComplex *coefficients;
    float *phase;     /* from -pi to pi */
    double *overlaps; /* host: a real and an imaginary part for each trap */
} SlSuperpose;

SL_INLINE float *sl_trap_waves(const SlSuperpose *job, int trap)
{
    return job->waves + 2 * (int64_t)trap * (job->width + job->height);
}

SL_INLINE SlComplex sl_row_wave(const SlSuperpose *job, int trap, int y)
{
    const float *pair = sl_trap_waves(job, trap) + 2 * (int64_t)(job->width + y);
#ifdef __CUDA_ARCH__
    return *(const SlComplex *)pair; /* in one load */
#else
    return sl_complex(pair[0], pair[1]);
#endif
}

/* `at` runs over the columns and then the rows. */
SL_INLINE void sl_tabulate_wave(const SlSuperpose *job, int index, int at)
{
    SlTrap trap = job->traps[index];
    bool is_row = at >= job->width;
    int side = is_row ? job->height : job->width,
        offset = at - (is_row ? job->width : 0) - side / 2;
    double tilt = (double)(is_row ? trap.y : trap.x) / side;
    double curvature = sl_lens_curvature(trap.defocus, job->width, job->height);
    SlComplex wave = sl_phasor_of_turns(offset * (tilt + curvature * offset));
    float *waves = sl_trap_waves(job, index);
    waves[is_row ? 2 * at : at] = wave.re;
    waves[is_row ? 2 * at + 1 : job->width + at] = wave.im;
}

/* What superpose gives one pixel. The kernels order these sums for speed. */
SL_INLINE float sl_superposed_phase(const SlSuperpose *job, int x, int y)
{
    SlComplex sum = {0, 0};
    for (int trap = 0; trap < job->count; trap++) {
        const float *waves = sl_trap_waves(job, trap);
        SlComplex wave =
            sl_times(sl_complex(waves[x], waves[job->width + x]), sl_row_wave(job, trap, y));
        wave = sl_times(
            wave, sl_vortex(x - job->width / 2, y - job->height / 2, job->traps[trap].charge));
        wave = sl_times(wave, job->coefficients[trap]);
        sum = sl_complex(sum.re + wave.re, sum.im + wave.im);
    }
    return sl_angle(sum.im, sum.re);
}

/* Where a frequency lies in an FFT's array. It is at least -length. */
SL_INLINE int64_t sl_frequency_index(int u, int v, int width, int height, int64_t pitch)
{
    return (v + height) % height * pitch + (u + width) % width;
}

SL_INLINE int64_t sl_trap_index(const SlSuperpose *job, int trap, int64_t pitch)
{
    return sl_frequency_index((int)job->traps[trap].x, (int)job->traps[trap].y, job->width,
                              job->height, pitch);
}

/* The share of the light in each pixel of the plane where traps of that defocus are sharp. The
 * optical axis is at (width / 2, height / 2). */
typedef struct {
    const float *phase;
    float *result; /* may be the phase */
    int width, height;
    double defocus;
} SlFarField;

SL_INLINE SlComplex sl_near_field(const SlFarField *job, int x, int y)
{
    int64_t u = x - job->width / 2, v = y - job->height / 2;
    return sl_phasor_of_turns(job->phase[y * job->width + x] * (1 / (2 * SL_PI)) -
                              sl_lens_curvature(job->defocus, job->width, job->height) *
                                  (double)(u * u + v * v));
}

SL_INLINE float sl_far_field(const SlFarField *job, const SlComplex *spectrum, int64_t pitch, int x,
                             int y)
{
    SlComplex value = spectrum[sl_frequency_index(x - job->width / 2, y - job->height / 2,
                                                  job->width, job->height, pitch)];
    float scale = 1 / ((float)job->width * (float)job->height);
    return value.re * scale * (value.re * scale) + value.im * scale * (value.im * scale);
}
