/* `info`: describes an input without computing anything. */
#include "core/data/number.h"
#include "core/io/common/datasets.h"
#include "core/io/open.h"
#include "ui/cli/commands.h"
#include "ui/cli/options.h"
#include "ui/cli/print.h"

#include <stdio.h>
#include <stdlib.h>

#define LENGTH_UNIT "um"

typedef struct {
    char axes[6];
    int64_t lengths[5];
    int axis_count;
    double pixel_size[3];
    int pixel_size_count; /* 0 if unknown */
    int64_t angle_count, flat_count, dark_count;
} Description;

static Description describe(const SlImageInfo *info)
{
    SlPixelSize size = info->pixel_size;
    Description description = {
        .pixel_size = {size.x, size.y, size.z},
        .flat_count = info->flats ? info->flats->info.shape.z : 0,
        .dark_count = info->darks ? info->darks->info.shape.z : 0,
    };
    description.axis_count = sl_shape_axes(info->shape, description.axes, description.lengths);
    /* The z of projections is an angle, which has no length. */
    bool has_depth = size.z > 0 && info->shape.z > 1 && info->kind != SL_KIND_PROJECTIONS;
    if (size.x > 0 && size.y > 0)
        description.pixel_size_count = has_depth ? 3 : 2;
    if (info->angles)
        description.angle_count = info->kind == SL_KIND_SINOGRAM ? info->shape.y : info->shape.z;
    return description;
}

/* Null for a channel that has no name. */
static void add_channels(JsonBuilder *json, const SlImageInfo *info)
{
    if (!info->channels) {
        sl_json_set_text(json, "channels", NULL);
        return;
    }
    sl_json_begin_array(json, "channels");
    for (int64_t c = 0; c < info->shape.c; c++)
        if (info->channels[c].name)
            json_builder_add_string_value(json, info->channels[c].name);
        else
            json_builder_add_null_value(json);
    json_builder_end_array(json);
}

static void add_datasets(JsonBuilder *json, const GPtrArray *datasets)
{
    sl_json_begin_array(json, "images");
    for (guint i = 0; i < datasets->len; i++) {
        const SlDatasetInfo *dataset = datasets->pdata[i];
        json_builder_begin_object(json);
        sl_json_set_text(json, "name", dataset->path);
        sl_json_begin_array(json, "shape");
        for (int axis = 0; axis < dataset->axes.rank; axis++)
            json_builder_add_int_value(json, dataset->axes.lengths[axis]);
        json_builder_end_array(json);
        sl_json_set_text(json, "dtype", sl_dtype_name(dataset->dtype));
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

static void print_json(const SlSource *source, const GPtrArray *datasets)
{
    Description description = describe(&source->info);
    g_autoptr(JsonBuilder) json = json_builder_new();
    json_builder_begin_object(json);
    sl_json_set_text(json, "format", source->class->format);
    sl_json_set_text(json, "axes", description.axes);
    sl_json_begin_array(json, "shape");
    for (int axis = 0; axis < description.axis_count; axis++)
        json_builder_add_int_value(json, description.lengths[axis]);
    json_builder_end_array(json);
    sl_json_set_text(json, "dtype", sl_dtype_name(source->dtype));
    if (description.pixel_size_count > 0) {
        sl_json_begin_array(json, "pixel_size");
        for (int axis = 0; axis < description.pixel_size_count; axis++)
            sl_json_add_number(json, description.pixel_size[axis]);
        json_builder_end_array(json);
    } else {
        sl_json_set_text(json, "pixel_size", NULL);
    }
    sl_json_set_text(json, "unit", description.pixel_size_count > 0 ? LENGTH_UNIT : NULL);
    const SlImageInfo *info = &source->info;
    sl_json_set_text(json, "kind", sl_kind_name(info->kind));
    add_channels(json, info);
    sl_json_set_number(json, "time_step", info->time_step > 0 ? info->time_step : NAN);
    sl_json_set_text(json, "value_unit", info->unit);
    sl_json_set_boolean(json, "color", source->info.is_color);
    sl_json_set_number(json, "angles", (double)description.angle_count);
    sl_json_set_number(json, "flats", (double)description.flat_count);
    sl_json_set_number(json, "darks", (double)description.dark_count);
    add_datasets(json, datasets);
    json_builder_end_object(json);
    sl_json_print(json);
}

static void print_row(const char *label, const char *text)
{
    printf("%s%*s %s\n", label, (int)MAX(12 - g_utf8_strlen(label, -1), 0), "", text);
}

static void print_count(const char *label, int64_t count)
{
    if (count > 0)
        print_row(label, sl_number_format((double)count).text);
}

static void print_meaning(const SlImageInfo *info)
{
    print_row(_("kind"), sl_kind_name(info->kind));
    g_autoptr(GString) names = g_string_new(NULL);
    for (int64_t c = 0; info->channels && c < info->shape.c; c++)
        g_string_append_printf(names, "%s%s", c > 0 ? ", " : "",
                               info->channels[c].name ? info->channels[c].name
                                                      : sl_number_format((double)c).text);
    if (info->channels)
        print_row(_("channels"), names->str);
    g_autofree char *step =
        g_strconcat(sl_number_format_digits(info->time_step, 6).text, " s", NULL);
    if (info->time_step > 0)
        print_row(_("time step"), step);
    if (info->unit)
        print_row(_("values in"), info->unit);
}

static void print_text(const SlSource *source, const GPtrArray *datasets)
{
    Description description = describe(&source->info);
    g_autofree char *shape = sl_shape_describe(source->info.shape);
    g_autoptr(GString) size = g_string_new(NULL);
    for (int axis = 0; axis < description.pixel_size_count; axis++)
        g_string_append_printf(size, "%s %s",
                               sl_number_format_digits(description.pixel_size[axis], 6).text,
                               axis + 1 < description.pixel_size_count ? "x " : LENGTH_UNIT);
    print_row(_("format"), source->class->format);
    print_row(_("axes"), description.axes);
    print_row(_("shape"), shape);
    print_row(_("dtype"), sl_dtype_name(source->dtype));
    print_row(_("pixel size"), size->len > 0 ? size->str : _("unknown"));
    print_meaning(&source->info);
    print_count(_("angles"), description.angle_count);
    print_count(_("flats"), description.flat_count);
    print_count(_("darks"), description.dark_count);
    for (guint i = 0; datasets->len > 1 && i < datasets->len; i++) {
        const SlDatasetInfo *dataset = datasets->pdata[i];
        g_autofree char *text = g_strdup_printf("%s (%s, %s)", dataset->path, dataset->lengths,
                                                sl_dtype_name(dataset->dtype));
        print_row(i == 0 ? _("images") : "", text);
    }
}

int sl_cli_info(int argc, char **argv)
{
    const char *as_json = NULL;
    SlCliInputFlags given = {0};
    const SlCliFlag flags[] = {SL_CLI_JSON_FLAG(as_json), SL_CLI_INPUT_FLAGS(given)};
    const SlCliSyntax syntax = {
        N_("info INPUT [FLAG...]"),
        N_("Prints an input's format, axes, shape, type, pixel size and meaning."), flags,
        G_N_ELEMENTS(flags)};
    g_autoptr(GError) error = NULL;
    g_autofree const char **words = sl_cli_parse(&syntax, argc, argv, &error);
    if (!words || !sl_cli_check_at_most(words, 1, &error))
        return sl_cli_fail(error);
    g_autoptr(SlSource) source = sl_cli_open_input(words[0], &given, NULL, &error);
    if (!source)
        return sl_cli_fail(error);

    g_autoptr(GPtrArray) warnings = sl_source_list_warnings(source);
    sl_cli_warn_all(warnings);
    g_autoptr(GPtrArray) datasets = sl_source_list_datasets(words[0]);
    if (as_json)
        print_json(source, datasets);
    else
        print_text(source, datasets);
    return EXIT_SUCCESS;
}
