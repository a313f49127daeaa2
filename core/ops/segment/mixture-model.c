#include "core/ops/segment/mixture-model.h"

/* Samples' worth of weight that keeps an empty class alive, as in scikit-learn. */
#define MIN_MASS (10 * DBL_EPSILON)
/* Of a variance. What the other channels leave unexplained is at least this, for float32's sake. */
#define MIN_PIVOT 1e-10

SlMixtureModel *sl_mixture_model_new(int count, int channels, bool is_full)
{
    SlMixtureModel *model = g_malloc0(sizeof *model + count * sizeof(SlClass));
    model->count = count;
    model->channels = channels;
    model->is_full = is_full;
    return model;
}

/* Cholesky's L, with L L' = covariance. Returns false if a pivot had to be raised. */
static bool factor_covariance(const double *covariance, int channels, double *lower)
{
    bool is_definite = true;
    for (int i = 0; i < channels; i++) {
        for (int j = 0; j <= i; j++) {
            double rest = covariance[sl_triangle_index(i, j)], min_pivot = MIN_PIVOT * rest;
            for (int k = 0; k < j; k++)
                rest -= lower[sl_triangle_index(i, k)] * lower[sl_triangle_index(j, k)];
            is_definite &= i != j || (rest >= min_pivot && rest > 0);
            lower[sl_triangle_index(i, j)] =
                i == j ? sqrt(fmax(rest, min_pivot)) : rest / lower[sl_triangle_index(j, j)];
        }
    }
    return is_definite;
}

static void invert_lower(const double *lower, int channels, double *inverse)
{
    for (int i = 0; i < channels; i++) {
        for (int j = 0; j <= i; j++) {
            double rest = i == j;
            for (int k = j; k < i; k++)
                rest -= lower[sl_triangle_index(i, k)] * inverse[sl_triangle_index(k, j)];
            inverse[sl_triangle_index(i, j)] = rest / lower[sl_triangle_index(i, i)];
        }
    }
}

/* Where entry (i, j) of a class's matrix lies among its terms or sums; -1 if it is not kept. */
static int matrix_term(const SlMixtureModel *model, int i, int j)
{
    if (model->is_full)
        return 1 + model->channels + sl_triangle_index(i, j);
    return i == j ? 1 + model->channels + i : -1;
}

/* exp(-|L^-1 d|^2 / 2) = 2^(-|W d|^2) with W = L^-1 / sqrt(2 ln 2). */
SlMixture sl_mixture_model_terms(const SlMixtureModel *model, int bits)
{
    int channels = model->channels, size = sl_mixture_terms(channels, model->is_full);
    float *all = g_new(float, (size_t)model->count *size), *terms = all;
    double lower[SL_MAX_COVARIANCES], inverse[SL_MAX_COVARIANCES];
    for (int k = 0; k < model->count; k++, terms += size) {
        const SlClass *class = &model->classes[k];
        factor_covariance(class->covariance, channels, lower);
        invert_lower(lower, channels, inverse);
        double level = log2(class->weight) + bits;
        for (int i = 0; i < channels; i++) {
            level -= log2(sqrt(2 * SL_PI) * lower[sl_triangle_index(i, i)]);
            terms[1 + i] = (float)class->mean[i];
            for (int j = model->is_full ? 0 : i; j <= i; j++)
                terms[matrix_term(model, i, j)] =
                    (float)(inverse[sl_triangle_index(i, j)] / sqrt(2 * SL_LN_2));
        }
        terms[0] = (float)level;
    }
    return (SlMixture){model->count, channels, model->is_full, all};
}

static void pool_covariances(SlMixtureModel *model)
{
    for (int i = 0; i < sl_triangle_index(model->channels, 0); i++) {
        double mean = 0;
        for (int k = 0; k < model->count; k++)
            mean += model->classes[k].weight * model->classes[k].covariance[i];
        for (int k = 0; k < model->count; k++)
            model->classes[k].covariance[i] = mean;
    }
}

SlMixture sl_mixture_model_pooled_terms(const SlMixtureModel *model)
{
    g_autofree SlMixtureModel *pooled = g_memdup2(model, sl_mixture_model_size(model));
    pool_covariances(pooled);
    SlMixture mixture = sl_mixture_model_terms(pooled, 0);
    for (ptrdiff_t k = 0; k < model->count; k++)
        ((float *)mixture.terms)[k * sl_mixture_terms(model->channels, model->is_full)] =
            (float)(model->classes[k].bias / SL_LN_2);
    return mixture;
}

/* (U S U')(i, j) for lower triangular U and symmetric S. */
static double transform_spread(const double *unwhiten, const double *spread, int i, int j)
{
    double sum = 0;
    for (int a = 0; a <= i; a++)
        for (int b = 0; b <= j; b++)
            sum += unwhiten[sl_triangle_index(i, a)] * unwhiten[sl_triangle_index(j, b)] *
                   spread[sl_triangle_index(MAX(a, b), MIN(a, b))];
    return sum;
}

/* The sums are in z = W (x - mean) with the rounded terms, so those are what is undone. */
static void update_class(const SlMixtureModel *model, SlClass *class, const float *terms,
                         const double *sums)
{
    int channels = model->channels;
    double whiten[SL_MAX_COVARIANCES] = {0};
    double unwhiten[SL_MAX_COVARIANCES], spread[SL_MAX_COVARIANCES];
    for (int i = 0; i < channels; i++) {
        for (int j = 0; j <= i; j++) {
            int term = matrix_term(model, i, j), at = sl_triangle_index(i, j);
            whiten[at] = term < 0 ? 0 : terms[term];
            spread[at] =
                term < 0 ? 0 : (sums[term] - sums[1 + i] * sums[1 + j] / sums[0]) / sums[0];
        }
    }
    invert_lower(whiten, channels, unwhiten);
    for (int i = 0; i < channels; i++) {
        class->mean[i] = terms[1 + i];
        for (int j = 0; j <= i; j++) {
            class->mean[i] += unwhiten[sl_triangle_index(i, j)] * sums[1 + j] / sums[0];
            double value =
                matrix_term(model, i, j) < 0 ? 0 : transform_spread(unwhiten, spread, i, j);
            class->covariance[sl_triangle_index(i, j)] =
                i == j ? fmax(fmax(value, 0) + model->cushions[i], model->floors[i]) : value;
        }
    }
}

/* Its covariance is that about the mean which it keeps. */
static void update_held_class(const SlMixtureModel *model, SlClass *class, const float *terms,
                              const double *sums)
{
    SlClass moved = *class;
    update_class(model, &moved, terms, sums);
    for (int i = 0; i < model->channels; i++)
        for (int j = model->is_full ? 0 : i; j <= i; j++)
            class->covariance[sl_triangle_index(i, j)] =
                moved.covariance[sl_triangle_index(i, j)] +
                (moved.mean[i] - class->mean[i]) * (moved.mean[j] - class->mean[j]);
}

double sl_mixture_sample_count(const SlMixtureModel *model, const double *sums)
{
    double count = 0;
    for (ptrdiff_t k = 0; k < model->count; k++)
        count += sums[k * sl_mixture_terms(model->channels, model->is_full)];
    return count;
}

double sl_mixture_log_likelihood(const SlMixtureModel *model, const double *sums)
{
    ptrdiff_t last = (ptrdiff_t)model->count * sl_mixture_terms(model->channels, model->is_full);
    return SL_LN_2 * (sums[last] / sl_mixture_sample_count(model, sums) - model->unit_bits);
}

void sl_mixture_model_update(SlMixtureModel *model, const float *terms, const double *sums)
{
    int size = sl_mixture_terms(model->channels, model->is_full);
    double total = sl_mixture_sample_count(model, sums) + model->count * MIN_MASS;
    for (int k = 0; k < model->count; k++, terms += size, sums += size) {
        model->classes[k].weight = (sums[0] + MIN_MASS) / total;
        if (sums[0] > MIN_MASS)
            (model->classes[k].is_held ? update_held_class
                                       : update_class)(model, &model->classes[k], terms, sums);
    }
    if (model->is_tied)
        pool_covariances(model);
}

static int compare_means(const void *first, const void *second, void *channels)
{
    const SlClass *a = first, *b = second;
    double difference = 0;
    for (int i = 0; i < *(const int *)channels; i++)
        difference += a->mean[i] - b->mean[i];
    return (difference > 0) - (difference < 0);
}

void sl_mixture_model_sort(SlMixtureModel *model)
{
    g_autoptr(GArray) classes = g_array_new(FALSE, FALSE, sizeof(SlClass));
    g_array_append_vals(classes, model->classes, model->count);
    g_array_sort_with_data(classes, compare_means, &model->channels); /* stable */
    memcpy(model->classes, classes->data, model->count * sizeof(SlClass));
}

typedef struct {
    char name[32];
    size_t index; /* into a class, seen as an array of doubles */
    bool is_optional;
    SlColumnUnit unit;
} Column;

static void add_column(GArray *columns, const char *stem, int i, int j, size_t offset,
                       SlColumnUnit unit)
{
    Column column = {.index = offset / sizeof(double), .is_optional = j >= 0, .unit = unit};
    g_autofree char *name = i < 0   ? g_strdup(stem)
                            : j < 0 ? g_strdup_printf("%s_%d", stem, i)
                                    : g_strdup_printf("%s_%d_%d", stem, i, j);
    g_strlcpy(column.name, name, sizeof column.name);
    g_array_append_val(columns, column);
}

static GArray *list_columns(const SlMixtureModel *model)
{
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(Column));
    size_t covariances = offsetof(SlClass, covariance);
    add_column(columns, "weight", -1, -1, offsetof(SlClass, weight), SL_UNIT_NONE);
    for (int i = 0; i < model->channels; i++)
        add_column(columns, "mean", i, -1, offsetof(SlClass, mean) + i * sizeof(double),
                   SL_UNIT_VALUE);
    for (int i = 0; i < model->channels; i++)
        add_column(columns, "variance", i, -1,
                   covariances + sl_triangle_index(i, i) * sizeof(double), SL_UNIT_VALUE2);
    for (int i = 0; model->is_full && i < model->channels; i++)
        for (int j = i + 1; j < model->channels; j++)
            add_column(columns, "covariance", i, j,
                       covariances + sl_triangle_index(j, i) * sizeof(double), SL_UNIT_VALUE2);
    if (model->has_biases)
        add_column(columns, "bias", -1, -1, offsetof(SlClass, bias), SL_UNIT_NONE);
    return columns;
}

SlTable *sl_mixture_model_to_table(const SlMixtureModel *model)
{
    g_autoptr(GArray) columns = list_columns(model);
    g_autofree SlColumn *schema = g_new0(SlColumn, columns->len + 1);
    g_autofree double *row = g_new(double, columns->len + 1);
    schema[0] = (SlColumn){"class", SL_CELL_INTEGER, .role = SL_COLUMN_LABEL};
    for (guint i = 0; i < columns->len; i++) {
        const Column *column = &g_array_index(columns, Column, i);
        schema[i + 1] = (SlColumn){column->name, .unit = column->unit};
    }
    g_autoptr(SlTable) table = sl_table_new_typed(SL_SCOPE_DATA_SET, schema, (int)columns->len + 1);
    for (int k = 0; k < model->count; k++) {
        row[0] = k;
        for (guint i = 0; i < columns->len; i++)
            row[i + 1] =
                ((const double *)&model->classes[k])[g_array_index(columns, Column, i).index];
        if (sl_table_add_row(table, row) != SL_OK)
            return NULL;
    }
    return g_steal_pointer(&table);
}

static bool check_classes(SlMixtureModel *model, const char *subject, GError **error)
{
    double total = 0, lower[SL_MAX_COVARIANCES];
    for (int k = 0; k < model->count; k++) {
        const SlClass *class = &model->classes[k];
        if (!(class->weight > 0) || !factor_covariance(class->covariance, model->channels, lower))
            return sl_fail(error, SL_ERROR_DATA,
                           _("%s: the weight and the variances of class %d must be above 0, and "
                             "its covariances possible"),
                           subject, k);
        total += class->weight;
    }
    for (int k = 0; k < model->count; k++)
        model->classes[k].weight /= total;
    return true;
}

static bool read_column(const SlTable *table, const Column *column, SlMixtureModel *model,
                        const char *subject, GError **error)
{
    int found = sl_table_find(table, column->name);
    if (found < 0)
        return column->is_optional ||
               sl_fail(error, SL_ERROR_DATA, _("%s: there is no column %s"), subject, column->name);
    for (int k = 0; k < model->count; k++) {
        double value = sl_table_row(table, k)[found];
        if (!isfinite(value))
            return sl_fail(error, SL_ERROR_DATA, _("%s: class %d has no %s"), subject, k,
                           column->name);
        ((double *)&model->classes[k])[column->index] = value;
    }
    return true;
}

SlMixtureModel *sl_mixture_model_from_table(const SlTable *table, int channels, bool is_full,
                                            const char *subject, GError **error)
{
    g_autofree char *surplus = g_strdup_printf("mean_%d", channels);
    if (sl_table_find(table, surplus) >= 0) {
        sl_fail(error, SL_ERROR_DATA, _("%s: it is for more channels than the image's %d"), subject,
                channels);
        return NULL;
    }
    if (table->rows < 1 || table->rows > SL_MIXTURE_MAX_CLASSES) {
        sl_fail(error, SL_ERROR_DATA, _("%s: it must have from 1 to %d classes"), subject,
                SL_MIXTURE_MAX_CLASSES);
        return NULL;
    }
    g_autofree SlMixtureModel *model = sl_mixture_model_new((int)table->rows, channels, is_full);
    model->has_biases = sl_table_find(table, "bias") >= 0;
    g_autoptr(GArray) columns = list_columns(model);
    for (guint i = 0; i < columns->len; i++)
        if (!read_column(table, &g_array_index(columns, Column, i), model, subject, error))
            return NULL;
    return check_classes(model, subject, error) ? g_steal_pointer(&model) : NULL;
}

SlGaussians *sl_mixture_table_to_gaussians(const SlTable *table, int channels)
{
    g_autofree SlMixtureModel *model = sl_mixture_model_new((int)table->rows, channels, true);
    g_autoptr(GArray) columns = list_columns(model);
    for (guint i = 0; i < columns->len; i++)
        read_column(table, &g_array_index(columns, Column, i), model, "", NULL);
    SlGaussians *gaussians = sl_gaussians_new(model->count, channels);
    for (int k = 0; k < model->count; k++) {
        const SlClass *class = &model->classes[k];
        SlGaussian *component = &gaussians->components[k];
        component->weight = class->weight;
        for (int i = 0; i < channels; i++) {
            component->mean[i] = class->mean[i];
            for (int j = 0; j < channels; j++)
                component->covariance[i * channels + j] =
                    class->covariance[sl_triangle_index(MAX(i, j), MIN(i, j))];
        }
    }
    return gaussians;
}
