#include "core/export/numbered.h"

#include "core/io/common/file.h"
#include "core/recipe/reads.h"

#include <errno.h>
#include <glib/gstdio.h>

struct SlNumberedFiles {
    const SlExport *job;
    SlDigest work;
    char *home, *name, *parts; /* the image's folder and name, and the hidden folder */
    SlFileSet *found;
    GArray *stored;     /* SlStoredCheckpoint; NULL if there is none */
    GHashTable *owners; /* "NAME/FINGERPRINT" to its SlCheckpoint */
};

char *sl_parts_folder(const char *output, bool is_hidden)
{
    g_autofree char *home = g_path_get_dirname(output), *name = g_path_get_basename(output);
    return g_strdup_printf("%s/%s%s.parts", home, is_hidden ? "." : "", name);
}

GPtrArray *sl_parts_list_jobs(const char *parts_folder)
{
    GPtrArray *jobs = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) names = sl_folder_list(parts_folder, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_strconcat(parts_folder, "/", name, NULL);
        if (strlen(name) == SL_JOB_NAME_LETTERS && !name[strspn(name, G_CSET_DIGITS "abcdef")] &&
            !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            g_ptr_array_add(jobs, g_steal_pointer(&path));
    }
    return jobs;
}

static void clear_stored(void *data)
{
    SlStoredCheckpoint *stored = data;
    g_free(stored->path);
    sl_checkpoint_free(stored->checkpoint);
}

GArray *sl_parts_load_checkpoints(const char *job_folder, GArray *stored)
{
    if (!stored) {
        stored = g_array_new(FALSE, FALSE, sizeof(SlStoredCheckpoint));
        g_array_set_clear_func(stored, clear_stored);
    }
    g_autoptr(GPtrArray) names = sl_folder_list(job_folder, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        if (!g_str_has_suffix(names->pdata[i], "." SL_CHECKPOINT_EXTENSION))
            continue;
        g_autofree char *path = g_build_filename(job_folder, names->pdata[i], NULL);
        SlCheckpoint *checkpoint = sl_checkpoint_load(path);
        if (checkpoint)
            g_array_append_vals(stored, &(SlStoredCheckpoint){g_steal_pointer(&path), checkpoint},
                                1);
    }
    return stored;
}

/* A folder's series takes no notice of padding or letter case. */
static bool is_numbered_like(const char *file, const char *name)
{
    const char *extension = strrchr(name, '.');
    size_t stem = (size_t)(extension - name);
    if (g_ascii_strncasecmp(file, name, stem) != 0 || file[stem] != '-')
        return false;
    size_t digits = strspn(file + stem + 1, G_CSET_DIGITS);
    return digits > 0 && g_ascii_strcasecmp(file + stem + 1 + digits, extension) == 0;
}

static void add_owned(SlNumberedFiles *self, SlCheckpoint *checkpoint, const SlWrittenFiles *files)
{
    for (guint i = 0; i < files->names->len; i++)
        g_hash_table_insert(
            self->owners,
            g_strconcat(files->names->pdata[i], "/", files->fingerprints->pdata[i], NULL),
            checkpoint);
}

static const SlCheckpoint *find_owner(const SlNumberedFiles *self, const char *path,
                                      uint64_t fingerprint)
{
    g_autofree char *name = g_path_get_basename(path), *text = sl_fingerprint_format(fingerprint);
    g_autofree char *key = g_strconcat(name, "/", text, NULL);
    return g_hash_table_lookup(self->owners, key);
}

static void load_owners(SlNumberedFiles *self)
{
    g_autoptr(GPtrArray) jobs = sl_parts_list_jobs(self->parts);
    for (guint i = 0; i < jobs->len; i++)
        self->stored = sl_parts_load_checkpoints(jobs->pdata[i], self->stored);
    for (guint i = 0; self->stored && i < self->stored->len; i++) {
        SlCheckpoint *checkpoint = g_array_index(self->stored, SlStoredCheckpoint, i).checkpoint;
        add_owned(self, checkpoint, &checkpoint->files);
        add_owned(self, checkpoint, &checkpoint->inherited);
    }
}

/* The files are looked at before the checkpoints, as these are written first. A file that has
 * changed in between is another process's at work on the same output. */
static bool check_found(SlNumberedFiles *self, GError **error)
{
    load_owners(self);
    const SlExport *job = self->job;
    g_autoptr(SlFileSet) reads = sl_list_reads(job->input, job->recipe, job->recipe_file);
    for (guint i = 0; i < sl_file_set_length(self->found); i++) {
        const SlFileEntry *file = sl_file_set_at(self->found, i);
        if (!sl_check_not_read(reads, file->path, error))
            return false;
        if (!find_owner(self, file->path, file->fingerprint) && sl_path_is_taken(file->path) &&
            sl_path_fingerprint(file->path) == file->fingerprint)
            return sl_fail_not_owned(file->path, error);
    }
    return true;
}

SlNumberedFiles *sl_numbered_files_survey(const SlExport *job, GError **error)
{
    g_autoptr(SlNumberedFiles) self = g_new(SlNumberedFiles, 1);
    *self = (SlNumberedFiles){
        .job = job,
        .work = sl_digest_series(job),
        .home = g_path_get_dirname(job->image_path),
        .name = g_path_get_basename(job->image_path),
        .parts = sl_parts_folder(job->image_path, true),
        .found = sl_file_set_new(),
        .owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    g_autoptr(GDir) listing = g_dir_open(self->home, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!is_numbered_like(name, self->name))
            continue;
        g_autofree char *path = g_build_filename(self->home, name, NULL);
        sl_file_set_add(self->found, path, NULL);
    }
    return sl_file_set_length(self->found) == 0 || check_found(self, error) ? g_steal_pointer(&self)
                                                                            : NULL;
}

void sl_numbered_files_free(SlNumberedFiles *files)
{
    g_free(files->home);
    g_free(files->name);
    g_free(files->parts);
    sl_file_set_free(files->found);
    g_clear_pointer(&files->stored, g_array_unref);
    g_hash_table_unref(files->owners);
    g_free(files);
}

/* Adds the file to `stale` if it is of another result. The run may have taken hours, so it is
 * looked at again. A checkpoint of version 1 does not say which result it is of. */
static bool sort_out(const SlNumberedFiles *self, char *path, GHashTable *names, GPtrArray *stale,
                     GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    uint64_t fingerprint = sl_path_fingerprint(path);
    const SlCheckpoint *owner = find_owner(self, path, fingerprint);
    if (!owner)
        return fingerprint == 0 || sl_fail_not_owned(path, error);
    if (g_hash_table_contains(names, name) || sl_digest_equal(owner->work, self->work))
        return true;
    g_ptr_array_add(stale, path);
    return *owner->work.text ||
           sl_fail(error, SL_ERROR_DATA,
                   _("%s: belongs to another stack; remove it or choose another folder"), path);
}

bool sl_numbered_files_make_way(const SlNumberedFiles *files, GHashTable *names, GError **error)
{
    g_autoptr(GPtrArray) stale = g_ptr_array_new();
    for (guint i = 0; i < sl_file_set_length(files->found); i++)
        if (!sort_out(files, sl_file_set_at(files->found, i)->path, names, stale, error))
            return false;
    for (guint i = 0; i < stale->len; i++)
        if (g_unlink(stale->pdata[i]) != 0 && errno != ENOENT)
            return sl_fail(error, SL_ERROR_IO, _("%s: cannot be removed: %s"),
                           (const char *)stale->pdata[i], g_strerror(errno));
    return true;
}

bool sl_numbered_files_take_over(void *files, const GPtrArray *outputs,
                                 G_GNUC_UNUSED const GPtrArray *findings, GError **error)
{
    const SlNumberedFiles *self = files;
    g_autoptr(SlCheckpoint) checkpoint = sl_checkpoint_new("", self->work, self->work);
    checkpoint->work = self->work;
    for (guint i = 0; i < outputs->len; i++) {
        g_autofree char *name = g_path_get_basename(sl_output_path(outputs->pdata[i]));
        if (is_numbered_like(name, self->name))
            sl_checkpoint_add_output(checkpoint, outputs->pdata[i]);
    }
    const GPtrArray *written = checkpoint->files.names;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < written->len; i++)
        g_hash_table_add(names, written->pdata[i]);

    g_autofree char *folder =
        g_strdup_printf("%s/%.*s", self->parts, SL_JOB_NAME_LETTERS, self->work.text);
    g_autofree char *path = g_strdup_printf("%s/%.8s-%u." SL_CHECKPOINT_EXTENSION, folder,
                                            sl_digest_text(written->pdata[0]).text, written->len);
    g_autoptr(SlCheckpoint) earlier = sl_checkpoint_load(path);
    sl_checkpoint_inherit(checkpoint, earlier, self->home);
    return sl_make_folder(folder, error) && sl_checkpoint_save(checkpoint, path, error) &&
           sl_numbered_files_make_way(self, names, error);
}

static bool has_numbered_file(const SlNumberedFiles *self, const SlWrittenFiles *files,
                              const char *job_folder)
{
    for (guint i = 0; i < files->names->len; i++)
        if (is_numbered_like(files->names->pdata[i], self->name) &&
            (sl_written_file_is_in(files, i, job_folder) ||
             sl_written_file_is_in(files, i, self->home)))
            return true;
    return false;
}

void sl_numbered_files_forget_replaced(const SlNumberedFiles *files)
{
    for (guint i = 0; files->stored && i < files->stored->len; i++) {
        SlStoredCheckpoint stored = g_array_index(files->stored, SlStoredCheckpoint, i);
        g_autofree char *folder = g_path_get_dirname(stored.path);
        if (!sl_digest_equal(stored.checkpoint->work, files->work) &&
            !has_numbered_file(files, &stored.checkpoint->files, folder) &&
            !has_numbered_file(files, &stored.checkpoint->inherited, folder))
            sl_checkpoint_discard(stored.checkpoint, stored.path);
    }
}
