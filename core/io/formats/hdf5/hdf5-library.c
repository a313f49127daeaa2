#include "core/io/formats/hdf5/hdf5-library.h"
#include "core/data/file-set.h"

#include "core/io/formats/hdf5/hdf5-filters.h"

#include <string.h>

/* The least that is read at a time. The usual 64 KB is many times a detector row. */
#define SIEVE_BYTES 4096
#define MAX_TEXTS 32
#define MAX_TEXT_BYTES (1 << 26)

SlHdf5Lock *sl_hdf5_lock(void)
{
    static GRecMutex lock;
    static bool has_started;
    g_rec_mutex_lock(&lock);
    if (!has_started) {
        H5dont_atexit(); /* its exit handler crashes on a file that failed to close */
        sl_hdf5_register_filters();
    }
    has_started = true;
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* the setting belongs to the thread */
    return &lock;
}

void sl_hdf5_close(SlHid id)
{
    if (id >= 0)
        H5Idec_ref(id);
}

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *entry, void *cause)
{
    if (depth == 0 && entry->desc)
        *(char **)cause = g_strdup(entry->desc);
    return 0;
}

bool sl_hdf5_fail(const char *subject, const char *what, GError **error)
{
    static const char system_message[] = "error message = '";
    g_autofree char *description = NULL;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &description);
    if (!description)
        return sl_fail(error, SL_ERROR_DATA, "%s: %s", subject, what);

    /* A failed system call comes with a page of addresses and times around its cause. */
    char *quoted = strstr(description, system_message);
    char *cause = quoted ? quoted + strlen(system_message) : description;
    cause[strcspn(cause, quoted ? "'" : ":\n")] = '\0';
    return sl_fail(error, quoted ? SL_ERROR_IO : SL_ERROR_DATA, "%s: %s: %s", subject, what, cause);
}

SlHid sl_hdf5_file_access(void)
{
    SlHid access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_file_locking(access, false, true);
    H5Pset_sieve_buf_size(access, SIEVE_BYTES);
    return access;
}

SlHid sl_hdf5_dataset_access(void)
{
    SlHid access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_efile_prefix(access, "${ORIGIN}");
    return access;
}

SlHid sl_hdf5_open_file(const char *path, GError **error)
{
    g_auto(SlHid) access = sl_hdf5_file_access();
    sl_note_read(path);
    SlHid file = H5Fopen(path, H5F_ACC_RDONLY, access);
    if (file < 0)
        sl_hdf5_fail(path, _("cannot be read as HDF5"), error);
    return file;
}

void sl_hdf5_select(SlHid space, H5S_seloper_t operation, int rank, const SlSpan *spans)
{
    hsize_t start[H5S_MAX_RANK];
    hsize_t count[H5S_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        start[axis] = spans[axis].start;
        count[axis] = spans[axis].count;
    }
    H5Sselect_hyperslab(space, operation, start, NULL, count, NULL);
}

SlHid sl_hdf5_packed_space(int rank, const SlSpan *spans)
{
    hsize_t lengths[H5S_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        lengths[axis] = spans[axis].count;
    return H5Screate_simple(rank, lengths, NULL);
}

static char *describe_broken_link(SlHid file, const char *path, int hops_left);

/* Where the link at `path` points, or the further link at which that way ends. */
static char *describe_target(SlHid file, const char *path, int hops_left)
{
    H5L_info_t link;
    if (H5Lget_info(file, path, &link, H5P_DEFAULT) < 0 || link.type == H5L_TYPE_HARD)
        return NULL;
    g_autofree char *value = g_malloc0(link.u.val_size + 1);
    H5Lget_val(file, path, value, link.u.val_size, H5P_DEFAULT);
    if (link.type == H5L_TYPE_SOFT) {
        char *further = hops_left > 0 ? describe_broken_link(file, value, hops_left - 1) : NULL;
        return further ? further : g_steal_pointer(&value);
    }
    const char *file_name;
    const char *object_name;
    if (H5Lunpack_elink_val(value, link.u.val_size, NULL, &file_name, &object_name) < 0)
        return NULL;
    return g_strdup_printf("%s:%s", file_name, object_name);
}

/* The target of the first link along `path` that leads nowhere; NULL if there is none. */
static char *describe_broken_link(SlHid file, const char *path, int hops_left)
{
    for (size_t end = 1; end <= strlen(path); end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        g_autofree char *start = g_strndup(path, end);
        g_auto(SlHid) object = H5Oopen(file, start, H5P_DEFAULT);
        if (object < 0)
            return describe_target(file, start, hops_left);
    }
    return NULL;
}

static bool is_unreadable(SlHid file, const char *path)
{
    g_auto(SlHid) object = H5Oopen(file, path, H5P_DEFAULT);
    return object < 0 && H5Lexists(file, path, H5P_DEFAULT) > 0;
}

/* The library calls it for each external link on the way to a data set. */
static herr_t note_link_holder(const char *holder, G_GNUC_UNUSED const char *group,
                               G_GNUC_UNUSED const char *file, G_GNUC_UNUSED const char *object,
                               G_GNUC_UNUSED unsigned *flags, G_GNUC_UNUSED hid_t access,
                               G_GNUC_UNUSED void *data)
{
    sl_note_read(holder);
    return 0;
}

SlHid sl_hdf5_open_dataset(SlHid file, const char *subject, const char *path, GError **error)
{
    g_auto(SlHid) access = sl_hdf5_dataset_access();
    H5Pset_elink_cb(access, note_link_holder, NULL);
    SlHid dataset = H5Dopen2(file, path, access);
    if (dataset >= 0)
        return dataset;
    g_autofree char *target = describe_broken_link(file, path, 8);
    if (target)
        sl_fail(error, SL_ERROR_DATA, _("%s: %s links to %s, which is missing or unreadable"),
                subject, path, target);
    else if (is_unreadable(file, path))
        sl_fail(error, SL_ERROR_DATA, _("%s: %s is damaged, or needs a newer HDF5 than %d.%d"),
                subject, path, H5_VERS_MAJOR, H5_VERS_MINOR);
    else
        sl_fail(error, SL_ERROR_DATA, _("%s: there is no data set %s"), subject, path);
    return H5I_INVALID_HID;
}

static hssize_t count_elements(SlHid attribute)
{
    g_auto(SlHid) space = H5Aget_space(attribute);
    return H5Sget_simple_extent_npoints(space);
}

static bool read_whole(SlHid holder, bool is_attribute, SlHid type, void *stored)
{
    return (is_attribute ? H5Aread(holder, type, stored)
                         : H5Dread(holder, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, stored)) >= 0;
}

GStrv sl_hdf5_texts(SlHid object, const char *name)
{
    g_auto(SlHid) attribute = name ? H5Aopen(object, name, H5P_DEFAULT) : H5I_INVALID_HID;
    g_auto(SlHid) type = name ? H5Aget_type(attribute) : H5Dget_type(object);
    g_auto(SlHid) space = name ? H5Aget_space(attribute) : H5Dget_space(object);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    bool is_variable = H5Tis_variable_str(type) > 0;
    size_t size = is_variable ? sizeof(char *) : H5Tget_size(type);
    /* Bounded, and not left to fail: a text that passed for absent would change the axes. */
    bool is_text = H5Tget_class(type) == H5T_STRING && count > 0 && count <= MAX_TEXTS &&
                   size <= MAX_TEXT_BYTES / (size_t)count;
    g_autofree char *stored = is_text ? g_malloc0_n(count, size) : NULL;
    if (!stored || !read_whole(name ? attribute : object, name != NULL, type, stored))
        count = 0;
    GStrv texts = g_new0(char *, count + 1);
    for (hssize_t i = 0; i < count; i++) {
        char *text = is_variable ? ((char **)(void *)stored)[i] : stored + i * size;
        texts[i] =
            g_strstrip(g_strndup(text ? text : "", is_variable && text ? strlen(text) : size));
        if (is_variable)
            H5free_memory(text);
    }
    return texts;
}

char *sl_hdf5_text_attribute(SlHid object, const char *name)
{
    g_auto(GStrv) texts = sl_hdf5_texts(object, name);
    return g_strv_length(texts) == 1 ? g_steal_pointer(&texts[0]) : NULL;
}

SlHid sl_hdf5_open_parent(SlHid file, const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return H5Oopen(file, parent, H5P_DEFAULT);
}

int sl_hdf5_number_attribute(SlHid object, const char *name, double *values, int capacity)
{
    g_auto(SlHid) attribute = H5Aopen(object, name, H5P_DEFAULT);
    hssize_t count = count_elements(attribute);
    bool fits = count > 0 && count <= capacity;
    return fits && H5Aread(attribute, H5T_NATIVE_DOUBLE, values) >= 0 ? (int)count : 0;
}

char *sl_hdf5_holder_path(SlHid object)
{
    char path[PATH_MAX] = "";
    H5Fget_name(object, path, sizeof path);
    return g_strdup(path);
}
