#include "core/ops/filter/psf.h"

#include "core/data/number.h"
#include "core/ops/common/filtering.h"
#include "core/ops/common/quantile.h"

/* Zeros of the Bessel function J1. */
#define FIRST_DARK_RING 3.8317059702
#define FOURTH_DARK_RING 13.3236919363
/* Of the peak. Below this the middle of a picture lies outside its spot. */
#define MIN_MIDDLE 0.1
/* A rim that holds more of the weight, when it is continued under the spot, is a background. */
#define MAX_FLOOR_SHARE 0.25
/* Three standard deviations of normal noise, in interquartile ranges. */
#define NOISE_REACH 2.2

static SlPsf *new_psf(int width, int height, int depth)
{
    SlPsf *psf = NULL;
    if (SL_ALLOCATE_WITH_ARRAY(psf, weights, (int64_t)width * height * depth) != SL_OK)
        return NULL;
    *psf = (SlPsf){{width, height, depth}, {width / 2, height / 2, depth / 2}};
    return psf;
}

static double total(const SlPsf *psf)
{
    double sum = 0;
    for (int i = 0; i < sl_psf_count(psf); i++)
        sum += psf->weights[i];
    return sum;
}

static SlPsf *normalize(SlPsf *psf)
{
    double sum = total(psf);
    for (int i = 0; i < sl_psf_count(psf); i++)
        psf->weights[i] = (float)(psf->weights[i] / sum);
    return psf;
}

static int coordinate(const SlPsf *psf, int index, int axis)
{
    for (int i = 0; i < axis; i++)
        index /= psf->size[i];
    return index % psf->size[axis];
}

SlPsf *sl_psf_gaussian(double sigma, double sigma_z)
{
    int side = 2 * sl_gaussian_radius(sigma) + 1, depth = 2 * sl_gaussian_radius(sigma_z) + 1;
    g_autofree float *across = sl_gaussian_weights_xy(sigma);
    g_autofree float *along = sl_gaussian_weights_xy(sigma_z);
    SlPsf *psf = new_psf(side, side, depth);
    for (int i = 0; psf && i < sl_psf_count(psf); i++)
        psf->weights[i] = across[i % side] * across[i / side % side] * along[i / side / side];
    return psf;
}

SlPsf *sl_psf_airy(double radius)
{
    int reach = (int)(radius * FOURTH_DARK_RING / FIRST_DARK_RING), side = 2 * reach + 1;
    SlPsf *psf = new_psf(side, side, 1);
    if (!psf)
        return NULL;
    for (int y = -reach, i = 0; y <= reach; y++) {
        for (int x = -reach; x <= reach; x++, i++) {
            double r = FIRST_DARK_RING * hypot(x, y) / radius,
                   amplitude = r > 0 ? 2 * j1(r) / r : 1;
            psf->weights[i] = r < FOURTH_DARK_RING ? (float)(amplitude * amplitude) : 0;
        }
    }
    return normalize(psf);
}

static int find_peak(const SlPsf *psf)
{
    int peak = 0;
    for (int i = 1; i < sl_psf_count(psf); i++)
        peak = psf->weights[i] > psf->weights[peak] ? i : peak;
    return peak;
}

/* The middle lies within the spot, or the spot surrounds it as a ring does. */
static bool is_about_middle(const SlPsf *psf, int peak)
{
    int middle = (psf->origin[2] * psf->size[1] + psf->origin[1]) * psf->size[0] + psf->origin[0];
    if (psf->weights[middle] >= MIN_MIDDLE * psf->weights[peak])
        return true;
    double moments[3] = {0}, mass = 0;
    for (int i = 0; i < sl_psf_count(psf); i++) {
        if (psf->weights[i] < MIN_MIDDLE * psf->weights[peak])
            continue;
        mass += psf->weights[i];
        for (int axis = 0; axis < 3; axis++)
            moments[axis] +=
                (double)psf->weights[i] * (coordinate(psf, i, axis) - psf->origin[axis]);
    }
    return fmax(fmax(fabs(moments[0]), fabs(moments[1])), fabs(moments[2])) < mass;
}

static bool is_on_rim(const SlPsf *psf, int index)
{
    bool is_outermost = false;
    for (int axis = 0; axis < 3; axis++) {
        int place = coordinate(psf, index, axis), size = psf->size[axis];
        is_outermost |= size > 2 && (place == 0 || place == size - 1);
    }
    return is_outermost;
}

/* A camera's offset and its noise, over the many pixels about a spot, can outweigh the spot. A rim
 * that is uneven, or holds half of the pixels, is part of the blur. */
static SlStatus remove_floor(SlRun *run, SlPsf *psf)
{
    SL_LOCAL SL_LIST(float) rim = {0};
    for (int i = 0; i < sl_psf_count(psf); i++)
        if (is_on_rim(psf, i))
            SL_TRY(SL_LIST_ADD(&rim, psf->weights[i]));
    if (rim.count == 0)
        return SL_OK;
    float level = sl_quantile(rim.items, rim.count, 0.5), peak = psf->weights[find_peak(psf)];
    double upper = sl_quantile(rim.items, rim.count, 0.75);
    double noise = NOISE_REACH * (upper - sl_quantile(rim.items, rim.count, 0.25));
    bool is_floor = (double)level * sl_psf_count(psf) > MAX_FLOOR_SHARE * total(psf) &&
                    sl_psf_count(psf) > 2 * rim.count && peak - level > 4 * noise &&
                    peak > 1.1 * level;
    sl_run_hint(run, "psf-background", is_floor ? level : 0, 0, 0);
    for (int i = 0; is_floor && i < sl_psf_count(psf); i++)
        psf->weights[i] = psf->weights[i] - level > noise ? psf->weights[i] - level : 0;
    return SL_OK;
}

/* A grey picture is often saved with three equal channels. */
static SlStatus fetch_weights(SlRun *run, const SlNode *image, double background, SlPsf *psf)
{
    SlShape shape = image->info.shape;
    int64_t area = shape.x * shape.y;
    SL_BLOCK block = {0};
    SL_TRY(sl_run_fetch_to_host(run, image, sl_box_whole(shape, 0), &block));
    for (int64_t z = 0; z < shape.z; z++) {
        const float *plane = (const float *)block.data + z * shape.c * area;
        for (int64_t channel = 1; channel < (image->info.is_color ? 3 : shape.c); channel++)
            if (memcmp(plane, plane + channel * area, area * sizeof(float)) != 0)
                return sl_run_fail(run, _("psf: its channels differ; give a grey image"));
        for (int64_t i = 0; i < area; i++) {
            if (!isfinite(plane[i]))
                return sl_run_fail(run, _("psf: a weight is missing or not finite"));
            psf->weights[z * area + i] = (float)CLAMP(plane[i] - background, 0, FLT_MAX);
        }
    }
    return SL_OK;
}

SlStatus sl_psf_measure(SlRun *run, const SlNode *image, double background, SlPsfOrigin origin,
                        SlPsf **result)
{
    SlShape shape = image->info.shape;
    g_autofree SlPsf *psf = new_psf((int)shape.x, (int)shape.y, (int)shape.z);
    bool finds_floor = isnan(background);
    background = finds_floor ? 0 : background;
    SL_TRY(psf ? fetch_weights(run, image, background, psf) : SL_OUT_OF_MEMORY);
    if (finds_floor)
        SL_TRY(remove_floor(run, psf));
    int peak = find_peak(psf);
    if (psf->weights[peak] == 0)
        return sl_run_fail(run, _("psf: no weight is above %s"), sl_number_format(background).text);
    if (origin == SL_PSF_ORIGIN_PEAK ||
        (origin == SL_PSF_ORIGIN_AUTO && !is_about_middle(psf, peak)))
        for (int axis = 0; axis < 3; axis++)
            psf->origin[axis] = coordinate(psf, peak, axis);
    *result = normalize(g_steal_pointer(&psf));
    return SL_OK;
}

SlStatus sl_psf_resample(SlRun *run, int axis, double step, SlPsf **psf)
{
    const SlPsf *old = *psf;
    double reach = fmax(step, 1) / 2; /* of a new sample, in old ones */
    double before = ceil((old->origin[axis] + 0.5 + reach) / step) - 1;
    double after = ceil((old->size[axis] - old->origin[axis] - 0.5 + reach) / step) - 1;
    after = fmax(after, old->size[axis] > 1); /* a stack stays one */
    int size[] = {old->size[0], old->size[1], old->size[2]}, stride = 1;
    if ((before + 1 + after) * sl_psf_count(old) / size[axis] > SL_PSF_MAX_WEIGHTS)
        return sl_run_fail(run, _("psf: at the image's pixel size it is too large; crop it, or "
                                  "check both pixel sizes"));
    size[axis] = (int)(before + 1 + after);
    SlPsf *result = new_psf(size[0], size[1], size[2]);
    if (!result)
        return SL_OUT_OF_MEMORY;
    memcpy(result->origin, old->origin, sizeof old->origin);
    result->origin[axis] = (int)before;
    for (int i = 0; i < axis; i++)
        stride *= size[i];
    for (int i = 0; i < sl_psf_count(result); i++) {
        double middle = old->origin[axis] + (coordinate(result, i, axis) - before) * step, sum = 0;
        const float *line =
            old->weights + (i / stride / size[axis] * old->size[axis] * stride + i % stride);
        int last = (int)fmin(floor(middle + reach + 0.5), old->size[axis] - 1);
        for (int j = (int)CLAMP(ceil(middle - reach - 0.5), 0, old->size[axis]); j <= last; j++)
            sum += line[(ptrdiff_t)j * stride] *
                   fmax(fmin(j + 0.5, middle + reach) - fmax(j - 0.5, middle - reach), 0);
        result->weights[i] = (float)sum;
    }
    g_free(*psf);
    *psf = normalize(result);
    return SL_OK;
}
