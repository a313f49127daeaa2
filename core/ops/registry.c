#include "core/ops/registry.h"
#include "core/ops/search.h"

#include <string.h>

#define OPERATIONS(OP)                                                                             \
    OP(gaussian)                                                                                   \
    OP(median)                                                                                     \
    OP(convolve)                                                                                   \
    OP(deconvolve)                                                                                 \
    OP(morphology)                                                                                 \
    OP(subtract_background)                                                                        \
    OP(unmix)                                                                                      \
    OP(equalize)                                                                                   \
    OP(clahe)                                                                                      \
    OP(balance)                                                                                    \
    OP(poisson)                                                                                    \
    OP(expression)                                                                                 \
    OP(spectrum)                                                                                   \
    OP(canny)                                                                                      \
    OP(hough_lines)                                                                                \
    OP(hough_circles)                                                                              \
    OP(peaks)                                                                                      \
    OP(cfar)                                                                                       \
    OP(match_template)                                                                             \
    OP(threshold)                                                                                  \
    OP(gmm)                                                                                        \
    OP(classify)                                                                                   \
    OP(watershed)                                                                                  \
    OP(label)                                                                                      \
    OP(track)                                                                                      \
    OP(measure)                                                                                    \
    OP(select)                                                                                     \
    OP(color_objects)                                                                              \
    OP(histogram)                                                                                  \
    OP(fraction)                                                                                   \
    OP(statistics)                                                                                 \
    OP(distance)                                                                                   \
    OP(thickness)                                                                                  \
    OP(radial_profile)                                                                             \
    OP(roi_pool)                                                                                   \
    OP(dice)                                                                                       \
    OP(roc)                                                                                        \
    OP(similarity)                                                                                 \
    OP(flat_field)                                                                                 \
    OP(remove_outliers)                                                                            \
    OP(beam_hardening)                                                                             \
    OP(remove_stripes)                                                                             \
    OP(paganin)                                                                                    \
    OP(minus_log)                                                                                  \
    OP(align_projections)                                                                          \
    OP(reconstruct)                                                                                \
    OP(em)                                                                                         \
    OP(tv_reconstruct)                                                                             \
    OP(posterior)                                                                                  \
    OP(radon)                                                                                      \
    OP(photons)                                                                                    \
    OP(hologram)                                                                                   \
    OP(polar)                                                                                      \
    OP(log_polar)                                                                                  \
    OP(register)                                                                                   \
    OP(transform)                                                                                  \
    OP(reslice)                                                                                    \
    OP(crop)                                                                                       \
    OP(bin)                                                                                        \
    OP(project)                                                                                    \
    OP(gray)                                                                                       \
    OP(channel)

#define DECLARE(name) extern const SlOp sl_op_##name;
OPERATIONS(DECLARE)

#define ADDRESS(name) &sl_op_##name,
static const SlOp *const operations[] = {OPERATIONS(ADDRESS)};

int sl_op_count(void)
{
    return G_N_ELEMENTS(operations);
}

const SlOp *sl_op_get(int index)
{
    return operations[index];
}

/* Levenshtein's distance, whatever the letter case. */
static size_t edit_distance(const char *typed, const char *known)
{
    size_t length = strlen(known);
    g_autofree size_t *costs = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        costs[j] = j;
    for (; *typed; typed++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (g_ascii_tolower(*typed) != known[j - 1]);
            diagonal = costs[j];
            costs[j] = MIN(replaced, MIN(costs[j], costs[j - 1]) + 1);
        }
    }
    return costs[length];
}

const SlOp *sl_op_find(const char *id, GError **error)
{
    for (int i = 0; i < sl_op_count(); i++)
        if (g_str_equal(operations[i]->id, id))
            return operations[i];

    g_autoptr(GArray) matches = sl_op_search(id);
    if (matches->len > 0 && g_array_index(matches, SlOpMatch, 0).is_exact) {
        g_autofree char *meant = sl_op_match_format(&g_array_index(matches, SlOpMatch, 0));
        sl_fail(error, SL_ERROR_USAGE, _("%s: no such operation; did you mean %s?"), id, meant);
        return NULL;
    }
    const char *nearest = operations[0]->id;
    for (int i = 1; i < sl_op_count(); i++)
        if (edit_distance(id, operations[i]->id) < edit_distance(id, nearest))
            nearest = operations[i]->id;
    if (2 * edit_distance(id, nearest) <= strlen(nearest))
        sl_fail(error, SL_ERROR_USAGE, _("%s: no such operation; did you mean %s?"), id, nearest);
    else
        sl_fail(error, SL_ERROR_USAGE, _("%s: no such operation"), id);
    return NULL;
}
