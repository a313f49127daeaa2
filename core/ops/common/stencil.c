#include "core/ops/common/stencil.h"

#include "core/data/list.h"
#include "core/data/number.h"
#include "core/engine/param.h"
#include "kernels/runtime/common.h"

#include <string.h>

#define DISC_SUBSAMPLES 8
#define MOTION_SUBSAMPLES 16

SlStencil *sl_stencil_new(int width, int height)
{
    SlStencil *stencil = NULL;
    if (SL_ALLOCATE_WITH_ARRAY(stencil, weights, (int64_t)width * height) != SL_OK)
        return NULL;
    stencil->width = width;
    stencil->height = height;
    return stencil;
}

double sl_stencil_sum(const SlStencil *stencil)
{
    double sum = 0;
    for (int i = 0; i < stencil->width * stencil->height; i++)
        sum += stencil->weights[i];
    return sum;
}

static SlStencil *divide(SlStencil *stencil, double divisor)
{
    for (int i = 0; i < stencil->width * stencil->height; i++)
        stencil->weights[i] /= divisor;
    return stencil;
}

/* Offsets count from the middle of an odd square. */
static double *at(SlStencil *stencil, int x, int y)
{
    return &stencil->weights[(y + stencil->height / 2) * stencil->width + x + stencil->width / 2];
}

static SlStencil *box(int size)
{
    SlStencil *stencil = sl_stencil_new(size, size);
    if (!stencil)
        return NULL;
    for (int i = 0; i < size * size; i++)
        stencil->weights[i] = 1.0 / (size * size);
    return stencil;
}

static double disc_coverage(int x, int y, double radius)
{
    if (fabs(hypot(x, y) - radius) > 1)
        return hypot(x, y) < radius;
    int inside = 0;
    for (int j = 0; j < DISC_SUBSAMPLES; j++)
        for (int i = 0; i < DISC_SUBSAMPLES; i++)
            inside += hypot(x - 0.5 + (i + 0.5) / DISC_SUBSAMPLES,
                            y - 0.5 + (j + 0.5) / DISC_SUBSAMPLES) < radius;
    return (double)inside / (DISC_SUBSAMPLES * DISC_SUBSAMPLES);
}

static SlStencil *disc(int diameter)
{
    int reach = diameter / 2;
    SlStencil *stencil = sl_stencil_new(2 * reach + 1, 2 * reach + 1);
    if (!stencil)
        return NULL;
    for (int y = -reach; y <= reach; y++)
        for (int x = -reach; x <= reach; x++)
            *at(stencil, x, y) = disc_coverage(x, y, diameter / 2.0);
    return divide(stencil, sl_stencil_sum(stencil));
}

/* Each pixel weighs as much as the length of the line inside it. */
static SlStencil *motion(int length, SlDirection along)
{
    int reach_x = (int)lround(fabs(along.cosine) * length / 2 - 1e-6);
    int reach_y = (int)lround(fabs(along.sine) * length / 2 - 1e-6);
    SlStencil *stencil = sl_stencil_new(2 * reach_x + 1, 2 * reach_y + 1);
    if (!stencil)
        return NULL;
    for (int i = 0; i < length * MOTION_SUBSAMPLES; i++) {
        double distance = (i + 0.5) / MOTION_SUBSAMPLES - length / 2.0;
        *at(stencil, (int)lround(distance * along.cosine), (int)lround(distance * along.sine)) += 1;
    }
    return divide(stencil, sl_stencil_sum(stencil));
}

/* identity + laplacian x (the five-point Laplacian) + sobel x (Sobel's slope along a direction) */
static SlStencil *three_by_three(double identity, double laplacian, double sobel, SlDirection along)
{
    SlStencil *stencil = sl_stencil_new(3, 3);
    if (!stencil)
        return NULL;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            *at(stencil, x, y) =
                laplacian * (abs(x) + abs(y) == 1) -
                sobel * (along.cosine * x * (2 - abs(y)) + along.sine * y * (2 - abs(x)));
    *at(stencil, 0, 0) = identity - 4 * laplacian;
    return stencil;
}

/* One octave wide. It ignores a constant, and passes its own wave at full height. */
static SlStencil *gabor(double wavelength, SlDirection along)
{
    double sigma = 0.56 * wavelength;
    int reach = (int)ceil(3 * sigma), side = 2 * reach + 1;
    g_autofree SlStencil *envelope = sl_stencil_new(side, side);
    g_autofree SlStencil *wave = sl_stencil_new(side, side);
    g_autofree SlStencil *stencil = sl_stencil_new(side, side);
    if (!envelope || !wave || !stencil)
        return NULL;
    for (int y = -reach; y <= reach; y++) {
        for (int x = -reach; x <= reach; x++) {
            *at(envelope, x, y) = exp(-0.5 * (x * x + y * y) / (sigma * sigma));
            *at(wave, x, y) = cos(2 * SL_PI * (x * along.cosine + y * along.sine) / wavelength);
            *at(stencil, x, y) = *at(envelope, x, y) * *at(wave, x, y);
        }
    }
    double offset = sl_stencil_sum(stencil) / sl_stencil_sum(envelope), gain = 0;
    for (int i = 0; i < side * side; i++) {
        stencil->weights[i] -= offset * envelope->weights[i];
        gain += stencil->weights[i] * wave->weights[i];
    }
    return divide(g_steal_pointer(&stencil), gain);
}

SlPreset sl_preset_find(const char *name)
{
    const char *const *names = SL_PRESET_NAMES;
    int index = 0;
    while (names[index] && g_ascii_strcasecmp(name, names[index]) != 0)
        index++;
    return (SlPreset)index;
}

SlStencil *sl_stencil_from_preset(SlPreset preset, SlPresetShape shape)
{
    /* Rows count downwards. */
    SlDirection along = {cos(shape.angle * SL_PI / 180), -sin(shape.angle * SL_PI / 180)};
    switch (preset) {
    case SL_PRESET_DISC:
        return disc(shape.size);
    case SL_PRESET_MOTION:
        return motion(shape.size, along);
    case SL_PRESET_SHARPEN:
        return three_by_three(1, -1, 0, along);
    case SL_PRESET_SOBEL:
        return three_by_three(0, 0, 1, along);
    case SL_PRESET_LAPLACIAN:
        return three_by_three(0, 1, 0, along);
    case SL_PRESET_GABOR:
        return gabor(shape.wavelength, along);
    case SL_PRESET_EMBOSS:
        return three_by_three(1, 0, 0.5, along);
    default:
        return box(shape.size);
    }
}

/* Word processors substitute these for a hyphen and a space. */
static GString *plain_text(const char *text)
{
    GString *plain = g_string_new(text);
    g_string_replace(plain, "\u2212", "-", 0);
    g_string_replace(plain, "\u2013", "-", 0);
    g_string_replace(plain, "\u00a0", " ", 0);
    g_string_replace(plain, "\t", " ", 0);
    return plain;
}

bool sl_stencil_is_typed(const char *text)
{
    g_autoptr(GString) plain = plain_text(text);
    return strspn(plain->str, "0123456789+-.,;/eE[] ") == plain->len &&
           (strpbrk(plain->str, "0123456789") || plain->len == 0);
}

static bool parse_weight(const char *word, double *weight)
{
    g_auto(GStrv) parts = g_strsplit(word, "/", 2);
    double divisor = 1;
    if (!parts[0] || !sl_number_parse(parts[0], weight) ||
        (parts[1] && !sl_number_parse(parts[1], &divisor)))
        return false;
    *weight /= divisor;
    return isfinite(*weight);
}

/* Commas or spaces part the numbers. Both at once could be decimal commas, and are refused. */
static bool parse_row(const char *row, GArray *weights, GError **error)
{
    bool has_commas = strchr(row, ',');
    g_auto(GStrv) words = g_strsplit(row, has_commas ? "," : " ", 0);
    for (int i = 0; words[i]; i++) {
        double weight = 0;
        if (!*g_strstrip(words[i]) && (!has_commas || !words[i + 1]))
            continue;
        if (!parse_weight(words[i], &weight))
            return sl_fail(error, SL_ERROR_USAGE,
                           _("kernel: '%s' is not a number; type rows as 1,0.5;2,4"), words[i]);
        g_array_append_val(weights, weight);
    }
    return true;
}

SlStencil *sl_stencil_parse(const char *text, GError **error)
{
    g_autoptr(GString) plain = plain_text(text);
    g_auto(GStrv) rows = g_strsplit_set(plain->str, ";[]", 0);
    g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(double));
    guint width = 0, height = 0;
    for (int i = 0; rows[i]; i++) {
        if (strspn(rows[i], ", ") == strlen(rows[i]))
            continue;
        if (!parse_row(rows[i], weights, error))
            return NULL;
        width = height == 0 ? weights->len : width;
        if (weights->len != ++height * width) {
            sl_fail(error, SL_ERROR_USAGE, _("kernel: row %u is not as long as the first"), height);
            return NULL;
        }
    }
    if (height == 0) {
        sl_fail(error, SL_ERROR_USAGE, _("kernel: give a preset, a file or numbers"));
        return NULL;
    }
    SlStencil *stencil = sl_stencil_new((int)width, (int)height);
    if (!stencil) {
        sl_fail_for_memory(error);
        return NULL;
    }
    memcpy(stencil->weights, weights->data, weights->len * sizeof(double));
    return stencil;
}
