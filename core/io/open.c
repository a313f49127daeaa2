#include "core/io/open.h"

#include "core/io/formats/formats.h"
#include "core/io/meaning/settle.h"
#include "core/io/open-record.h"
#include "core/io/samples/samples.h"
#include "core/io/series/folder.h"
#include "core/io/series/scanner-folder.h"

static bool is_folder_of_files(const char *name)
{
    return g_file_test(name, G_FILE_TEST_IS_DIR) && !sl_format_find(name);
}

GPtrArray *sl_source_list_datasets(const char *name)
{
    GPtrArray *datasets = sl_list_datasets(name);
    if (is_folder_of_files(name))
        sl_folder_list_datasets(name, datasets);
    return datasets;
}

/* Clears the options that the reader has applied. `files` may be NULL. */
static SlSource *open_stored(const char *name, SlOpenOptions *options, SlFileSet *files,
                             GError **error)
{
    SlFileSet *outer = sl_file_set_record(files);
    g_autoptr(SlSource) source = NULL;
    if (g_str_has_prefix(name, SL_SAMPLE_PREFIX))
        source = sl_sample_open(name, error);
    else if (is_folder_of_files(name) || sl_is_scanner_file(name))
        source = sl_folder_open(name, options, error);
    else
        source = sl_format_open_with(name, options, error);
    sl_file_set_record(outer);
    if (source && options->dataset && !g_str_equal(options->dataset, "0"))
        sl_fail(error, SL_ERROR_DATA, _("%s: holds one image, so it has no data set \"%s\""), name,
                options->dataset);
    else if (source && options->raw)
        sl_fail(error, SL_ERROR_DATA, _("%s: only a single file can be read as raw data"), name);
    else
        return g_steal_pointer(&source);
    return NULL;
}

static SlFound find_plain(const char *name, const SlOpenOptions *options)
{
    SlOpenOptions plain = {.dataset = options->dataset, .raw = options->raw};
    g_autoptr(SlSource) source = open_stored(name, &plain, NULL, NULL);
    return source ? sl_found_in(source) : (SlFound){0};
}

/* 0 unless the file is an image by itself. */
static int64_t measure_image_file(const char *name)
{
    SlFileSet *outer = sl_file_set_record(NULL);
    g_autoptr(SlFile) file = sl_format_find(name) ? sl_file_open(name, NULL) : NULL;
    sl_file_set_record(outer);
    return file ? file->size : 0;
}

static SlSource *open_with(const char *name, const SlOpenOptions *options, GError **error)
{
    SlOpenOptions left = *options;
    g_autoptr(SlFileSet) files = sl_file_set_new();
    g_autoptr(SlSource) stored = open_stored(name, &left, files, error);
    if (!stored)
        return NULL;
    SlFound found = left.axes == options->axes ? sl_found_in(stored) : find_plain(name, options);
    found.bytes = options->raw ? measure_image_file(name) : 0;
    SlFileSet *outer = sl_file_set_record(NULL);
    SlSource *source = sl_source_settle(stored, &left, error);
    sl_file_set_record(outer);
    if (source) {
        source->files = g_steal_pointer(&files);
        source->opened_as = sl_open_record_format(options, &found);
    }
    return source;
}

static bool opens(const char *name, SlOpenOptions options)
{
    g_autoptr(SlSource) source = open_with(name, &options, NULL);
    return source != NULL;
}

static bool has_layout_for(const SlOpenRecord *record, const char *name)
{
    return g_file_test(name, G_FILE_TEST_IS_REGULAR) &&
           (!sl_format_find(name) || measure_image_file(name) == record->found.bytes);
}

/* Among several other images none is taken in its place: opening then fails, and lists them. */
static bool has_dataset_for(const SlOpenRecord *record, const char *name)
{
    const SlFormat *format = sl_format_find(name);
    g_autoptr(GPtrArray) datasets = sl_source_list_datasets(name);
    if (!format || !format->list_datasets)
        return datasets->len > 1;
    return datasets->len > 1 ||
           *find_plain(name, &(SlOpenOptions){.dataset = record->options.dataset}).axes;
}

/* Notes an option that is passed over. */
static bool use_if(bool fits, GString *unused, const char *flag, const char *value)
{
    if (!fits)
        g_string_append_printf(unused, " --%s %s", flag, value);
    return fits;
}

/* Adds the record's options that the user has not set, and that fit the input. */
static void follow_record(const char *name, const SlOpenRecord *record, SlOpenOptions *options,
                          GString *unused)
{
    const SlOpenOptions *then = &record->options;
    bool names_array = options->raw || options->dataset;
    if (then->raw && !names_array && use_if(has_layout_for(record, name), unused, "raw", then->raw))
        options->raw = then->raw;
    else if (then->dataset && !names_array &&
             use_if(has_dataset_for(record, name), unused, "dataset", then->dataset))
        options->dataset = then->dataset;

    SlFound found = find_plain(name, options);
    SlOpenOptions trial = {.dataset = options->dataset,
                           .raw = options->raw,
                           .axes = then->axes,
                           .kind = options->kind};
    if (then->axes && !options->axes &&
        use_if((sl_open_record_has_axes_for(record, &found) ||
                g_ascii_strcasecmp(then->axes, found.axes) == 0) &&
                   opens(name, trial),
               unused, "axes", then->axes))
        options->axes = then->axes;
    trial.axes = options->axes;
    trial.kind = then->kind;
    if (then->kind && !options->kind &&
        use_if(sl_open_record_has_kind_for(record, &found) && opens(name, trial), unused, "kind",
               then->kind))
        options->kind = then->kind;
    g_autofree char *size = sl_open_options_pixel_size(then);
    if (size && options->pixel_size.x <= 0 &&
        use_if(sl_open_record_has_pixel_size_for(record, &found), unused, "pixel-size", size)) {
        options->pixel_size = then->pixel_size;
        options->default_spacing = then->default_spacing;
    }
}

SlSource *sl_source_open(const char *name, const SlOpenOptions *options, GError **error)
{
    SlOpenOptions wanted = options ? *options : (SlOpenOptions){0};
    g_auto(SlOpenRecord) record = {0};
    g_autoptr(GString) unused = g_string_new(NULL);
    if (wanted.recorded && !sl_open_record_parse(wanted.recorded, &record, error))
        return NULL;
    if (wanted.recorded)
        follow_record(name, &record, &wanted, unused);
    SlSource *source = open_with(name, &wanted, error);
    if (source && unused->len > 0)
        sl_source_warn(source,
                       _("%s: is opened as it describes itself, unlike the recipe's input, which "
                         "had%s"),
                       name, unused->str);
    return source;
}

SlFileSet *sl_source_find_files(const char *name, const SlOpenOptions *options)
{
    SlFileSet *files = sl_file_set_new();
    if (g_str_has_prefix(name, SL_SAMPLE_PREFIX))
        return files;
    SlOpenOptions wanted = options ? *options : (SlOpenOptions){0};
    sl_file_set_add(files, name, NULL);
    const SlFormat *format = sl_format_find(name);
    if (wanted.raw || (format && format->is_self_contained))
        return files;
    g_auto(SlOpenRecord) record = {0};
    g_autoptr(GString) unused = g_string_new(NULL);
    if (wanted.recorded && sl_open_record_parse(wanted.recorded, &record, NULL))
        follow_record(name, &record, &wanted, unused);
    G_GNUC_UNUSED g_autoptr(SlSource) source = open_stored(name, &wanted, files, NULL);
    return files;
}
