#include "core/io/formats/tiff/tiff-calibration.h"

#include <math.h>

enum {
    STRAIGHT_LINE,
    POLYNOMIAL_2,
    POLYNOMIAL_3,
    POLYNOMIAL_4,
    EXPONENTIAL,
    POWER,
    LOGARITHM,
    RODBARD,
    GAMMA_VARIATE,
    SHIFTED_LOGARITHM,
    INVERSE_RODBARD,
    EXPONENTIAL_WITH_OFFSET,
    GAUSSIAN,
    EXPONENTIAL_RECOVERY,
    OPTICAL_DENSITY = 21,
};

bool sl_calibration_is_signed(const SlValueCalibration *calibration)
{
    return calibration->is_set && calibration->function == STRAIGHT_LINE &&
           calibration->coefficients[0] == INT16_MIN && calibration->coefficients[1] == 1;
}

/* A logarithm takes 0 for half a level. */
static double calibrate(int function, const double *p, double x)
{
    double a = p[0], b = p[1], c = p[2], d = p[3];
    switch (function) {
    case EXPONENTIAL:
        return a * exp(b * x);
    case POWER:
        return x == 0 ? 0 : a * pow(x, b);
    case LOGARITHM:
        return a * log(b * fmax(x, 0.5));
    case RODBARD:
        return d + (a - d) / (1 + pow(x / c, b));
    case GAMMA_VARIATE:
        return x <= a ? 0 : b * pow(x - a, c) * exp((a - x) / d);
    case SHIFTED_LOGARITHM:
        return a + b * log(x - c);
    case INVERSE_RODBARD:
        return x <= a || x >= d ? 0 : c * pow((x - a) / (d - x), 1 / b);
    case EXPONENTIAL_WITH_OFFSET:
        return a * exp(-b * x) + c;
    case GAUSSIAN:
        return a + (b - a) * exp(-(x - c) * (x - c) / (2 * d * d));
    case EXPONENTIAL_RECOVERY:
        return a * (1 - exp(-b * x)) + c;
    case OPTICAL_DENSITY:
        return log10(UINT8_MAX / fmax(x, 0.5));
    default: /* the polynomials, whose missing coefficients are 0 */
        return a + x * (b + x * (c + x * (d + x * p[4])));
    }
}

float *sl_calibration_table(const SlValueCalibration *calibration, int bits)
{
    if (calibration->function > EXPONENTIAL_RECOVERY &&
        (calibration->function != OPTICAL_DENSITY || bits != 8))
        return NULL;
    float *table = g_new(float, 1 << bits);
    for (int level = 0; level < 1 << bits; level++) {
        double value = calibrate(calibration->function, calibration->coefficients, level);
        table[level] = (float)(calibration->clips_at_zero && value < 0 ? 0 : value);
    }
    return table;
}
