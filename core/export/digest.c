#include "core/export/digest.h"

#include "core/io/common/file.h"
#include "core/recipe/reads.h"
#include "core/view/view-text.h"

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

static SlKey mix_file(SlKey key, const char *path, uint64_t fingerprint)
{
    g_autofree char *name = g_path_get_basename(path);
    return sl_key_mix(sl_key_mix_text(key, name), &fingerprint, sizeof fingerprint);
}

/* A folder's own time of change is left out: logs and results may appear in it meanwhile. */
static SlKey mix_input(SlKey key, const char *name, const SlFileSet *files)
{
    g_autofree char *place = sl_path_resolve(name);
    key = sl_key_mix_text(key, place);
    if (!files || sl_file_set_length(files) == 0)
        return mix_file(key, place, 0);
    for (guint i = 0; i < sl_file_set_length(files); i++) {
        const SlFileEntry *file = sl_file_set_at(files, i);
        if (file->is_folder || file->fingerprint == 0)
            continue;
        g_autofree char *real = sl_path_resolve(file->path);
        key = g_str_has_prefix(real, place) ? key : sl_key_mix_text(key, real);
        key = mix_file(key, real, file->fingerprint);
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
        g_autoptr(SlFileSet) files = is_path ? sl_param_find_files(param, step->params) : NULL;
        key = is_path ? mix_input(key, value, files) : sl_key_mix_text(key, value);
    }
    return key;
}

static SlKey mix_steps(SlKey key, const SlRecipe *recipe)
{
    for (int step = 0; step < sl_recipe_length(recipe); step++)
        key = mix_step(key, sl_recipe_step(recipe, step));
    for (int note = 0; note < sl_recipe_count_notes(recipe); note++)
        key = mix_step(key, sl_recipe_note(recipe, note));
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
    /* Only where set, so that checkpoints from before these options still hold. */
    if (open->kind || open->recorded || open->default_spacing > 0)
        key = sl_key_mix(mix_optional(mix_optional(key, open->kind), open->recorded),
                         &open->default_spacing, sizeof open->default_spacing);
    if (view->style.has_numbers)
        key = sl_key_mix_text(key, "numbers");
    if (view->volume.mode != SL_MODE_SLICE) {
        g_autoptr(GString) words = g_string_new(NULL);
        sl_view_append_words(words, &(SlView){.volume = view->volume}, &(SlViewport){0});
        key = sl_key_mix_text(sl_key_mix(key, &job->turntable_frames, sizeof job->turntable_frames),
                              words->str);
    }
    return spell(mix_steps(key, job->recipe));
}

bool sl_input_is_reinterpreted(const SlSource *input)
{
    return input->valid || input->alpha == SL_ALPHA_REMOVED ||
           sl_kind_holds_labels(input->info.kind);
}

SlDigest sl_digest_input(const char *name, const SlFileSet *files)
{
    return spell(mix_input((SlKey){0}, name, files));
}

SlDigest sl_digest_result(const SlExport *job)
{
    const SlSource *input = job->input;
    SlKey key = mix_optional(mix_input((SlKey){0}, input->name, input->files), input->opened_as);
    const SlPixelSize size = input->info.pixel_size;
    const double numbers[] = {size.x, size.y, size.z, job->view.content.step};
    return spell(mix_steps(sl_key_mix(key, numbers, sizeof numbers), job->recipe));
}

SlDigest sl_digest_series(const SlExport *job)
{
    SlExport whole = *job;
    whole.slices = (SlSpan){0};
    const double numbers[] = {MAX(job->numbering, SL_NUMBER_SLICES), job->sweep.count};
    SlKey key = sl_key_mix_text(sl_key_mix((SlKey){0}, numbers, sizeof numbers),
                                sl_digest_result(job).text);
    return spell(sl_key_mix_text(key, sl_digest_settings(&whole, &(SlOpenOptions){0}).text));
}
