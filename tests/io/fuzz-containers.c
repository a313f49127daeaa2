/* The targets for formats that hold many objects. An input lists these, so that mutations reach
 * what our readers make of them. */
#include "core/io/common/pattern.h"
#include "core/io/common/tree.h"
#include "core/io/formats/formats.h"
#include "core/io/formats/hdf5/hdf5-library.h"
#include "tests/io/fuzz.h"

#include <glib/gstdio.h>

#define FILE_MARK "\n@@"
#define MAX_OBJECTS 40
#define MAX_VALUES 4096

static void try_images(const char *path, bool takes_last)
{
    g_autoptr(GPtrArray) datasets = takes_last ? sl_list_datasets(path) : sl_datasets_new();
    const SlDatasetInfo *last = datasets->len ? datasets->pdata[datasets->len - 1] : NULL;
    GError *error = NULL;
    g_autoptr(SlSource) source =
        sl_source_open(path, &(SlOpenOptions){.dataset = last ? last->path : NULL}, &error);
    check_outcome(source != NULL, &error);
    if (!source)
        return;
    read_corner(source, false);
    SlSource *all[] = {source, source->valid, source->raw, source->info.flats, source->info.darks};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i])
            read_corner(all[i], true);
}

static void put_file(const char *store, const char *start, const char *end)
{
    const char *line_end = memchr(start, '\n', (size_t)(end - start));
    g_autofree char *name = line_end ? g_strndup(start, (size_t)(line_end - start)) : NULL;
    if (!name || !sl_matches("^[\\w.-][\\w./-]{0,60}\\z", name) || strstr(name, ".."))
        return;
    g_autofree char *path = g_build_filename(store, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0700) == 0)
        g_file_set_contents_full(path, line_end + 1, end - line_end - 1, G_FILE_SET_CONTENTS_NONE,
                                 0600, NULL);
}

/* Each file is FILE_MARK, a line with its path in the store, and its content. */
void fuzz_zarr(const uint8_t *data, size_t size)
{
    g_autofree char *store = sl_test_scratch_path("a.zarr");
    const char *end = (const char *)data + size, *start = (const char *)data;
    for (int i = 0; size > 0 && start < end && i < MAX_OBJECTS; i++) {
        const char *mark = memmem(start, (size_t)(end - start), FILE_MARK, strlen(FILE_MARK));
        put_file(store, start, mark ? mark : end);
        start = mark ? mark + strlen(FILE_MARK) : end;
    }
    if (sl_format_find(store))
        try_images(store, size % 2 == 1);
    sl_tree_remove(store);
}

enum {
    PATH,
    ATTRIBUTE,
    TYPE,
    SHAPE,
    VALUES,
    FIELD_COUNT
};

/* Negative if it is too large. */
static SlHid make_space(const char *shape)
{
    g_auto(GStrv) words = g_strsplit(shape, "x", 6);
    hsize_t lengths[6] = {0}, count = 1;
    int rank = 0;
    for (; words[rank]; rank++) {
        lengths[rank] = g_ascii_strtoull(words[rank], NULL, 10) % MAX_VALUES;
        count *= lengths[rank];
        if (count > MAX_VALUES)
            return H5I_INVALID_HID;
    }
    return H5Screate_simple(rank, lengths, NULL);
}

static void put_object(SlHid file, SlHid links, char *const *fields)
{
    static const char letters[] = "BbHhIifds";
    const SlHid types[] = {
        H5T_NATIVE_UINT8, H5T_NATIVE_INT8,  H5T_NATIVE_UINT16, H5T_NATIVE_INT16, H5T_NATIVE_UINT32,
        H5T_NATIVE_INT32, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE, H5T_C_S1,         H5T_NATIVE_UINT8};
    size_t kind = strcspn(letters, (char[]){*fields[TYPE], '\0'});
    g_auto(SlHid) type = H5Tcopy(types[kind]);
    g_auto(SlHid) space = make_space(letters[kind] == 's' ? "" : fields[SHAPE]);
    static double numbers[MAX_VALUES];
    const void *values = numbers;
    SlHid given = H5T_NATIVE_DOUBLE;
    char *text = fields[VALUES];
    if (letters[kind] == 's') {
        H5Tset_size(type, strlen(text) + 1);
        values = text;
        given = type;
    }
    for (int64_t i = 0, count = H5Sget_simple_extent_npoints(space); i < count; i++)
        if (!letters[kind])
            numbers[i] = *text ? (uint8_t)*text++ : 0;
        else
            numbers[i] = *text ? g_ascii_strtod(text, &text) : (double)i;

    if (!*fields[ATTRIBUTE]) {
        g_auto(SlHid) dataset =
            H5Dcreate2(file, fields[PATH], type, space, links, H5P_DEFAULT, H5P_DEFAULT);
        H5Dwrite(dataset, given, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
        return;
    }
    g_auto(SlHid) attribute = H5Acreate_by_name(file, fields[PATH], fields[ATTRIBUTE], type, space,
                                                H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Awrite(attribute, given, values);
}

static void write_hdf5(const char *path, char *const *lines)
{
    SL_HDF5_LOCK_SCOPE();
    g_auto(SlHid) file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    g_assert_cmpint(file, >=, 0);
    g_auto(SlHid) links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, 1);
    for (; *lines; lines++) {
        g_auto(GStrv) fields = g_strsplit(*lines, "|", FIELD_COUNT);
        if (g_strv_length(fields) == FIELD_COUNT && strlen(fields[PATH]) < 200)
            put_object(file, links, fields);
    }
}

/* Each line is PATH|ATTRIBUTE|TYPE|SHAPE|VALUES. The type is a letter of NumPy's, s for a string,
 * or any other for a text as an array of bytes. */
void fuzz_hdf5(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", MAX_OBJECTS);
    g_autofree char *path = sl_test_scratch_path("a.h5");
    write_hdf5(path, lines);
    try_images(path, size % 4 == 1);
    g_unlink(path);
}
