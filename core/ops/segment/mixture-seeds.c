#include "core/ops/segment/mixture-seeds.h"

#include "core/data/number.h"

/* Of its variance. A seed's class starts narrow, so that it does not take back what it has left. */
#define SEED_SHRINKAGE 0.25

static SlTable *parse_seeds(const char *text, GError **error)
{
    g_auto(GStrv) rows = g_strsplit(text, ";", 0);
    g_autoptr(SlTable) table = NULL;
    for (char **row = rows; *row; row++) {
        g_auto(GStrv) words = g_strsplit(*row, ",", SL_MIXTURE_MAX_CHANNELS);
        double values[SL_MIXTURE_MAX_CHANNELS];
        table = table ? table : sl_table_new((const char *const *)words);
        bool is_valid = *words && (int)g_strv_length(words) == table->columns;
        for (int i = 0; is_valid && words[i]; i++)
            is_valid = sl_number_parse(words[i], &values[i]) && fabs(values[i]) <= FLT_MAX;
        if (!is_valid || sl_table_add_row(table, values) != SL_OK) {
            sl_fail(error, SL_ERROR_USAGE, _("seeds: '%s' is not a number for each channel"), *row);
            return NULL;
        }
    }
    return g_steal_pointer(&table);
}

bool sl_seeds_check(const char *text, GError **error)
{
    g_autoptr(SlTable) seeds = parse_seeds(text, error);
    return !*text || seeds;
}

const SlTable *sl_node_open_seeds(SlNode *node, const char *text, int classes, GError **error)
{
    g_autoptr(SlTable) seeds = parse_seeds(text, error);
    if (!seeds)
        return NULL;
    if (seeds->columns != node->input->info.shape.c)
        sl_fail(error, SL_ERROR_DATA, _("seeds: each has %d values, but the image %lld channels"),
                seeds->columns, (long long)node->input->info.shape.c);
    else if (seeds->rows > classes)
        sl_fail(error, SL_ERROR_DATA, _("seeds: there are more than classes"));
    else
        return sl_node_keep(node, g_steal_pointer(&seeds), (GDestroyNotify)sl_table_unref);
    return NULL;
}

static SlClass *find_nearest_free(SlMixtureModel *model, const double *seed)
{
    SlClass *nearest = model->classes;
    double least = INFINITY;
    for (SlClass *class = model->classes; class < model->classes + model->count; class ++) {
        double squares = 0;
        for (int i = 0; i < model->channels; i++)
            squares += pow(seed[i] - class->mean[i], 2);
        if (!class->is_held && squares < least) {
            least = squares;
            nearest = class;
        }
    }
    return nearest;
}

void sl_mixture_plant_seeds(SlMixtureModel *model, const SlTable *seeds)
{
    for (int64_t row = 0; seeds && row < seeds->rows; row++) {
        SlClass *class = find_nearest_free(model, sl_table_row(seeds, row));
        class->is_held = true;
        memcpy(class->mean, sl_table_row(seeds, row), model->channels * sizeof(double));
        for (int i = 0; i < sl_triangle_index(model->channels, 0); i++)
            class->covariance[i] *= SEED_SHRINKAGE;
    }
}
