#include "core/io/formats/hdf5/hdf5-check.h"

#include "core/io/common/file.h"
#include "core/io/common/pattern.h"

#include <math.h>
#include <string.h>

#define MAX_VIRTUAL_DEPTH 8

typedef struct {
    const char *name;
    SlHdf5Storage *storage;
    int depth;
} Check;

static bool check_dataset(Check check, SlHid dataset, GError **error);

static void note_file(Check check, const char *path)
{
    sl_note_read(path);
    uint64_t fingerprint = sl_path_fingerprint(path);
    g_hash_table_insert(check.storage->files, g_strdup(path),
                        g_memdup2(&fingerprint, sizeof fingerprint));
}

static bool check_filters(Check check, SlHid creation, GError **error)
{
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char title[64] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(creation, i, NULL, NULL, NULL, sizeof title, title, NULL);
        title[strcspn(title, ";\n")] = '\0';
        if (H5Zfilter_avail(filter) <= 0)
            return sl_fail(error, SL_ERROR_DATA,
                           _("%s: needs the HDF5 filter %d (%s); install it and set "
                             "HDF5_PLUGIN_PATH"),
                           check.name, filter, *title ? title : _("unnamed"));
    }
    return true;
}

/* As a scan that was broken off leaves it. */
static bool has_unwritten_parts(SlHid dataset, SlHid creation)
{
    g_auto(SlHid) space = H5Dget_space(dataset);
    hsize_t lengths[H5S_MAX_RANK], chunk[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    if (H5Pget_layout(creation) != H5D_CHUNKED)
        return H5Pget_external_count(creation) == 0 && H5Dget_storage_size(dataset) == 0;
    hsize_t written = 0;
    if (H5Pget_chunk(creation, H5S_MAX_RANK, chunk) != rank ||
        H5Dget_num_chunks(dataset, space, &written) < 0)
        return false;
    double needed = 1;
    for (int axis = 0; axis < rank; axis++)
        needed *= ceil((double)lengths[axis] / (double)chunk[axis]);
    return (double)written < needed;
}

/* Bare samples in other files, which ESRF uses to present EDF files as NXtomo. */
static bool check_external_files(Check check, SlHid dataset, SlHid creation, GError **error)
{
    g_autofree char *holder = sl_hdf5_holder_path(dataset);
    g_autofree char *folder = g_path_get_dirname(holder);
    g_auto(SlHid) space = H5Dget_space(dataset);
    g_auto(SlHid) type = H5Dget_type(dataset);
    hsize_t needed = (hsize_t)H5Sget_simple_extent_npoints(space) * H5Tget_size(type);
    for (int i = 0; i < H5Pget_external_count(creation) && needed > 0; i++) {
        char stored[PATH_MAX] = "";
        off_t offset = 0;
        hsize_t size = 0;
        H5Pget_external(creation, i, sizeof stored - 1, stored, &offset, &size);
        g_autofree char *path =
            g_path_is_absolute(stored) ? g_strdup(stored) : g_build_filename(folder, stored, NULL);
        g_autoptr(SlFile) file = sl_file_open(path, NULL);
        size = MIN(size, needed);
        needed -= size;
        if (!file || offset < 0 || offset > file->size || size > (hsize_t)(file->size - offset))
            return sl_fail(error, SL_ERROR_DATA,
                           _("%s: %s, which holds its data, is missing or truncated"), check.name,
                           path);
        note_file(check, path);
    }
    return true;
}

/* As the library searches: the path itself if absolute, then beside the holder, then here. */
static char *find_virtual_source(const char *holder, const char *stored)
{
    if (g_str_equal(stored, "."))
        return g_strdup(holder);
    bool is_absolute = g_path_is_absolute(stored);
    if (is_absolute && g_file_test(stored, G_FILE_TEST_EXISTS))
        return g_strdup(stored);
    const char *relative = is_absolute ? strrchr(stored, '/') + 1 : stored;
    g_autofree char *folder = g_path_get_dirname(holder);
    g_autofree char *beside = g_build_filename(folder, relative, NULL);
    return g_strdup(g_file_test(beside, G_FILE_TEST_EXISTS) ? beside : relative);
}

/* False if the source has fewer samples than the mapping takes from it. */
static bool covers_mapping(SlHid source, SlHid creation, size_t index)
{
    g_auto(SlHid) space = H5Dget_space(source);
    g_auto(SlHid) taken = H5Pget_virtual_srcspace(creation, index);
    g_auto(SlHid) filled = H5Pget_virtual_vspace(creation, index);
    if (H5Sget_select_type(taken) == H5S_SEL_ALL)
        return H5Sget_select_npoints(filled) <= H5Sget_simple_extent_npoints(space);
    hsize_t lengths[H5S_MAX_RANK], first[H5S_MAX_RANK], last[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
    if (H5Sget_select_type(taken) != H5S_SEL_HYPERSLABS ||
        H5Sget_select_bounds(taken, first, last) < 0)
        return true;
    for (int axis = 0; axis < rank; axis++)
        if (H5Sget_simple_extent_ndims(taken) != rank ||
            (last[axis] != H5S_UNLIMITED && last[axis] >= lengths[axis]))
            return false;
    return true;
}

/* The name of a source, in which %b stands for the number of its block. */
static char *expand_name(const char *stored, int block)
{
    GString *name = g_string_new(NULL);
    for (const char *at = stored; *at; at++) {
        if (*at == '%' && at[1] == 'b')
            g_string_append_printf(name, "%d", block);
        else
            g_string_append_c(name, *at);
        at += *at == '%' && (at[1] == 'b' || at[1] == '%');
    }
    return g_string_free(name, FALSE);
}

static SlHid open_virtual_source(const char *holder, const char *file_name, const char *path,
                                 int block)
{
    g_autofree char *name = expand_name(file_name, block), *inner = expand_name(path, block);
    g_autofree char *found = find_virtual_source(holder, name);
    g_auto(SlHid) file = sl_hdf5_open_file(found, NULL);
    return sl_hdf5_open_dataset(file, found, inner, NULL);
}

/* A numbered pattern ends the data set at the first source that is missing. */
static bool check_numbered_sources(Check check, const char *holder, const char *file_name,
                                   const char *path, GError **error)
{
    for (int block = 0; check.depth <= MAX_VIRTUAL_DEPTH; block++) {
        g_auto(SlHid) source = open_virtual_source(holder, file_name, path, block);
        if (source < 0)
            break;
        if (!check_dataset(check, source, error))
            return false;
    }
    return true;
}

static bool check_virtual_sources(Check check, SlHid dataset, SlHid creation, GError **error)
{
    size_t count = 0;
    H5Pget_virtual_count(creation, &count);
    g_autofree char *holder = sl_hdf5_holder_path(dataset);
    g_autofree char *previous = NULL;
    g_auto(SlHid) source = H5I_INVALID_HID;
    check.depth++;
    for (size_t i = 0; i < count; i++) {
        char file_name[PATH_MAX] = "";
        char path[PATH_MAX] = "";
        H5Pget_virtual_filename(creation, i, file_name, sizeof file_name - 1);
        H5Pget_virtual_dsetname(creation, i, path, sizeof path - 1);
        g_autofree char *source_name = g_strdup_printf("%s:%s", file_name, path);
        if (sl_matches("(^|[^%])(%%)*%b", source_name)) {
            if (!check_numbered_sources(check, holder, file_name, path, error))
                return false;
            continue;
        }
        bool is_new = g_strcmp0(source_name, previous) != 0;
        if (is_new) {
            sl_hdf5_close(source);
            source = open_virtual_source(holder, file_name, path, 0);
        }
        if (source < 0 || check.depth > MAX_VIRTUAL_DEPTH)
            return sl_fail(error, SL_ERROR_DATA,
                           _("%s: %s, a source of its virtual data set, is missing or unreadable"),
                           check.name, source_name);
        if (!covers_mapping(source, creation, i))
            return sl_fail(error, SL_ERROR_DATA,
                           _("%s: %s, a source of its virtual data set, is too short"), check.name,
                           source_name);
        if (is_new && !check_dataset(check, source, error))
            return false;
        g_free(previous);
        previous = g_steal_pointer(&source_name);
    }
    return true;
}

static bool check_dataset(Check check, SlHid dataset, GError **error)
{
    g_auto(SlHid) creation = H5Dget_create_plist(dataset);
    g_autofree char *holder = sl_hdf5_holder_path(dataset);
    note_file(check, holder);
    if (H5Pget_layout(creation) == H5D_VIRTUAL)
        return check_virtual_sources(check, dataset, creation, error);
    check.storage->compressed_datasets += H5Pget_nfilters(creation) > 0;
    check.storage->has_unwritten_parts |= has_unwritten_parts(dataset, creation);
    return check_filters(check, creation, error) &&
           check_external_files(check, dataset, creation, error);
}

bool sl_hdf5_storage_check(SlHid dataset, const char *name, SlHdf5Storage *storage, GError **error)
{
    *storage =
        (SlHdf5Storage){.files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return check_dataset((Check){name, storage, 0}, dataset, error);
}

bool sl_hdf5_storage_check_unchanged(const SlHdf5Storage *storage, GError **error)
{
    GHashTableIter files;
    g_hash_table_iter_init(&files, storage->files);
    for (void *path, *fingerprint; g_hash_table_iter_next(&files, &path, &fingerprint);)
        if (!sl_path_check_unchanged(path, *(const uint64_t *)fingerprint, error))
            return false;
    return true;
}

void sl_hdf5_storage_clear(SlHdf5Storage *storage)
{
    g_clear_pointer(&storage->files, g_hash_table_unref);
}
