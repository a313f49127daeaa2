#include "core/ops/tomography/scan-recipe.h"

#include "core/data/list.h"
#include "core/data/number.h"
#include "core/ops/tomography/contrast.h"

#include <math.h>

/* Of a stack, so many rows of so many projections are looked at. */
#define VIEWS 8
#define ROWS 16
/* A share of the range. An air level this close to 0, or to a transmission of 1, is left alone. */
#define NEGLIGIBLE 0.005

extern const SlOp sl_op_expression, sl_op_flat_field, sl_op_minus_log, sl_op_remove_stripes,
    sl_op_reconstruct;

/* What cannot be read gives no evidence; the steps will report it. */
static SlContrast examine(SlSource *scan)
{
    SlShape shape = scan->info.shape;
    SlContrast contrast = {SL_SIGNAL_UNCLEAR};
    int64_t views = MIN(shape.z, VIEWS), rows = MIN(shape.y, shape.z > 1 ? ROWS : VIEWS * ROWS);
    g_autofree float *frame = NULL;
    g_autofree float *values = NULL;
    if (SL_ALLOCATE(frame, shape.c * shape.y * shape.x) != SL_OK ||
        SL_ALLOCATE(values, views * rows * shape.x) != SL_OK)
        return contrast;
    for (int64_t view = 0; view < views; view++) {
        if (!sl_source_read(scan, sl_box_slice(shape, 0, view * shape.z / views), frame, NULL))
            return contrast;
        for (int64_t row = 0; row < rows; row++) {
            const float *from = frame + (2 * row + 1) * shape.y / (2 * rows) * shape.x;
            float *to = values + (view * rows + row) * shape.x;
            for (int64_t x = 0; x < shape.x; x++)
                to[x] = isfinite(from[x]) ? from[x] : x > 0 ? to[x - 1] : 0;
        }
    }
    if (sl_contrast_find(values, views * rows, (int)shape.x, &contrast) != SL_OK)
        contrast = (SlContrast){SL_SIGNAL_UNCLEAR};
    return contrast;
}

static SlStep *append(SlRecipe *recipe, const SlOp *op)
{
    return sl_recipe_insert(recipe, sl_recipe_length(recipe), op, NULL);
}

/* These add what comes before stripe removal, and return the message. */

static const char *propose_for_linear(SlRecipe *recipe, SlContrast contrast)
{
    if (contrast.air.count > 0 && fabs(contrast.air_level) > NEGLIGIBLE * contrast.range) {
        g_autofree char *formula =
            g_strconcat(contrast.air_level > 0 ? "v-" : "v+",
                        sl_number_format_digits(fabs(contrast.air_level), 5).text, NULL);
        sl_step_set(append(recipe, &sl_op_expression), "formula", formula, NULL);
    }
    return _("The air is dark, as in attenuation, emission or dark field, so the steps take no "
             "logarithm");
}

static const char *propose_for_counts(SlRecipe *recipe, SlContrast contrast)
{
    if (contrast.air.count > 0 && fabs(contrast.air_level - 1) > NEGLIGIBLE * contrast.range) {
        g_autofree char *air = g_strdup_printf("%lld:%lld", (long long)contrast.air.start,
                                               (long long)sl_span_end(contrast.air));
        sl_step_set(append(recipe, &sl_op_flat_field), "air", air, NULL);
    }
    append(recipe, &sl_op_minus_log);
    return contrast.signal == SL_SIGNAL_COUNTS
               ? _("The air is bright, so the steps take the logarithm against it")
               : _("No air is in view, so the data are taken as counts; leave out Minus log if "
                   "they "
                   "are attenuation");
}

SlRecipe *sl_scan_recipe_new(SlSource *scan, const char **message)
{
    SlRecipe *recipe = sl_recipe_new();
    if (scan->info.flats) {
        append(recipe, &sl_op_flat_field);
        append(recipe, &sl_op_minus_log);
        *message = _("Added the usual steps for a scan");
    } else {
        SlContrast contrast = examine(scan);
        *message = (contrast.signal == SL_SIGNAL_LINEAR ? propose_for_linear
                                                        : propose_for_counts)(recipe, contrast);
    }
    append(recipe, &sl_op_remove_stripes);
    append(recipe, &sl_op_reconstruct);
    return recipe;
}
