#include "core/io/meaning/settle.h"

#include "core/io/common/format.h"
#include "core/io/common/meaning.h"
#include "core/io/common/relabel.h"
#include "core/io/meaning/alpha.h"
#include "core/io/meaning/gaps.h"
#include "core/io/meaning/precision.h"
#include "core/io/meaning/probe.h"
#include "core/io/meaning/recognition.h"

#include <string.h>

/* Axes that name the colours ask for them. */
static bool takes_indices(const SlSource *stored, const SlOpenOptions *options, SlKind kind)
{
    if (!stored->indices)
        return false;
    if (options->kind)
        return sl_kind_is_segmentation(kind);
    return stored->info.kind == SL_KIND_INTENSITY &&
           !(options->axes && strpbrk(options->axes, "Cc")) &&
           sl_source_looks_like_classes(stored->indices);
}

static SlSource *open_indices(const SlSource *stored)
{
    SlSource *indices = sl_source_ref(stored->indices);
    g_ptr_array_set_size(indices->warnings, 0);
    for (guint i = 0; i < stored->warnings->len; i++)
        sl_source_warn(indices, "%s", (const char *)stored->warnings->pdata[i]);
    indices->info.kind = SL_KIND_CLASSES;
    return indices;
}

typedef struct {
    GError *error;
} Fault;

static bool seek_fault(void *data, SlSource *source, SlBox box, G_GNUC_UNUSED const float *values)
{
    Fault *fault = data;
    g_autofree uint32_t *labels = g_try_new(uint32_t, sl_box_samples(box, source->info.shape));
    return labels && sl_source_read(source, box, labels, &fault->error);
}

/* Any read would fail, but by then a recipe's kind could not be passed over. */
static bool check_labels(SlSource *source, GError **error)
{
    Fault fault = {NULL};
    if (source->dtype != SL_DTYPE_UINT8 && source->dtype != SL_DTYPE_UINT16)
        sl_source_probe(source, SL_PROBED_SAMPLES, seek_fault, &fault);
    if (fault.error)
        g_propagate_error(error, fault.error);
    return !fault.error;
}

static bool set_kind(SlSource *source, SlKind kind, GError **error)
{
    SlImageInfo *info = &source->info;
    if (kind == info->kind)
        return true;
    if (sl_kind_is_segmentation(kind) && info->is_color)
        return sl_fail(error, SL_ERROR_DATA,
                       _("%s: a colour picture cannot be opened as %s; use threshold or gmm on it"),
                       source->name, sl_kind_name(kind));
    g_free((double *)g_steal_pointer(&info->angles));
    g_free((SlShift *)info->beam.shifts);
    info->beam = (SlBeam){0};
    g_clear_pointer(&info->flats, sl_source_unref);
    g_clear_pointer(&info->darks, sl_source_unref);
    info->kind = kind;
    info->class_count = info->unmatched_angles = 0;
    info->flat_drift = (SlFlatDrift){0};
    if (!sl_kind_is_segmentation(kind)) {
        g_clear_pointer(&source->raw, sl_source_unref);
        source->raw_channel = -1;
        info->has_flat_objects = false;
        return true;
    }
    info->unit = NULL;
    info->black = 0;
    info->white = kind == SL_KIND_MASK;
    return !sl_kind_holds_labels(kind) || check_labels(source, error);
}

static void set_pixel_size(SlImageInfo *info, const SlOpenOptions *options)
{
    SlPixelSize *size = &info->pixel_size, wanted = options->pixel_size;
    /* The slices of a scan are detector rows, so they follow its pixels. */
    bool is_scan = info->kind == SL_KIND_PROJECTIONS || info->kind == SL_KIND_SINOGRAM;
    if (wanted.z <= 0 && (size->z == 0 || is_scan))
        wanted.z = options->default_spacing;
    size->x = wanted.x > 0 ? wanted.x : size->x;
    size->y = wanted.y > 0 ? wanted.y : size->y;
    size->z = wanted.z > 0 ? wanted.z : size->z;
}

SlSource *sl_source_settle(SlSource *stored, const SlOpenOptions *options, GError **error)
{
    SlKind kind = SL_KIND_INTENSITY;
    if (options->kind)
        sl_kind_parse(options->kind, &kind);
    g_autoptr(SlSource) chosen =
        takes_indices(stored, options, kind) ? open_indices(stored) : sl_source_ref(stored);
    g_autoptr(SlSource) arranged =
        options->axes ? sl_source_relabel(chosen, options->axes, error) : sl_source_ref(chosen);
    if (!arranged)
        return NULL;
    g_autoptr(SlSource) source = sl_source_remove_alpha(arranged);
    if (!sl_kind_is_segmentation(options->kind ? kind : source->info.kind))
        sl_source_find_gaps(source);
    if (options->kind && !set_kind(source, kind, error))
        return NULL;
    if (!options->kind && !source->states_meaning && !source->gaps &&
        source->info.kind == SL_KIND_INTENSITY && sl_source_looks_like_labels(source)) {
        source->info.kind = SL_KIND_LABELS;
        source->info.white = 0;
    }
    set_pixel_size(&source->info, options);
    if (source->raw)
        source->raw->info.pixel_size = source->info.pixel_size;
    if (source->info.is_color && !source->info.channels)
        sl_source_set_color_channels(source, 0, "");
    return sl_source_check_precision(source, error) ? g_steal_pointer(&source) : NULL;
}
