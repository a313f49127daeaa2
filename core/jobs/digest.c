#include "core/jobs/digest.h"

#include "core/io/common/file.h"
#include "core/io/common/pattern.h"
#include "core/io/series/series.h"

#include <stdlib.h>

char *sl_input_identity(const char *name)
{
    char *real = realpath(name, NULL);
    char *identity = g_strdup(real ? real : name);
    free(real);
    return identity;
}

static SlDigest spell(SlKey key)
{
    SlDigest digest;
    for (size_t i = 0; i < sizeof key.bytes; i++)
        g_snprintf(digest.text + 2 * i, 3, "%02x", key.bytes[i]);
    return digest;
}

static SlKey mix_optional(SlKey key, const char *text)
{
    return sl_key_mix_text(key, text ? text : "");
}

static SlKey mix_file(SlKey key, const char *path)
{
    uint64_t fingerprint = sl_path_fingerprint(path);
    g_autofree char *name = g_path_get_basename(path);
    return sl_key_mix(sl_key_mix_text(key, name), &fingerprint, sizeof fingerprint);
}

/* Of a folder only the images and angles count: logs and results may appear in it meanwhile. */
static SlKey mix_input(SlKey key, const char *name)
{
    g_autofree char *path = sl_input_identity(name);
    key = sl_key_mix_text(key, path);
    g_autoptr(GPtrArray) names = sl_folder_list(path, NULL);
    if (!names)
        return mix_file(key, path);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *inner = g_build_filename(path, names->pdata[i], NULL);
        if (sl_matches(SL_ANGLE_FILE, names->pdata[i]))
            key = mix_file(key, inner);
    }
    g_autoptr(GPtrArray) all = sl_series_find(path, NULL);
    for (guint i = 0; all && i < all->len; i++) {
        const SlSeries *series = all->pdata[i];
        for (guint file = 0; file < series->paths->len; file++)
            key = mix_file(key, series->paths->pdata[file]);
    }
    return key;
}

static SlKey mix_step(SlKey key, const SlStep *step)
{
    const int numbers[] = {step->op->version, step->is_bypassed};
    key = sl_key_mix(sl_key_mix_text(key, step->op->id), numbers, sizeof numbers);
    key = mix_optional(mix_optional(key, step->name), step->from);
    for (int i = 0; i < step->op->param_count; i++) {
        const SlParam *param = &step->op->params[i];
        g_autofree char *value = sl_param_format(param, step->params);
        bool is_path = sl_param_role(param, step->params) != SL_TEXT_LITERAL;
        key = (is_path ? mix_input : sl_key_mix_text)(key, value);
    }
    return key;
}

SlDigest sl_digest_text(const char *text)
{
    return spell(sl_key_mix_text((SlKey){0}, text));
}

SlDigest sl_digest_settings(const SlExport *job, const SlOpenOptions *open)
{
    const SlView *view = &job->view;
    const SlFigure *figure = &job->figure;
    /* clang-format off */
    const double numbers[] = {
        job->slices.start, job->slices.count, job->dtype,
        view->content.step, view->content.show, view->content.t, view->content.z, view->content.channel, view->style.has_range, view->style.low,
        view->style.high, view->style.colormap, view->content.overlays, view->content.plane, view->style.gamma, view->style.is_log,
        view->style.trims, view->content.is_composite, view->style.label_style,
        figure->width, figure->height, figure->scale, figure->x.start, figure->x.count,
        figure->y.start, figure->y.count, figure->has_scale_bar, figure->has_color_bar,
        figure->bar_length, figure->bar_is_in_pixels,
        open->pixel_size.x, open->pixel_size.y, open->pixel_size.z,
    };
    /* clang-format on */
    SlKey key = sl_key_mix((SlKey){0}, numbers, sizeof numbers);
    key = mix_optional(mix_optional(mix_optional(key, open->dataset), open->axes), open->raw);
    for (int step = 0; step < sl_recipe_length(job->recipe); step++)
        key = mix_step(key, sl_recipe_step(job->recipe, step));
    return spell(key);
}

SlDigest sl_digest_input(const char *name)
{
    return spell(mix_input((SlKey){0}, name));
}
