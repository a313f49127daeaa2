#include "core/jobs/task-array.h"

#include "core/io/common/file.h"

#define GROUP "Slicelens array"
#define FORMAT_VERSION 1

static bool load(const char *job_folder, SlTaskArray *array)
{
    g_autofree char *path = g_build_filename(job_folder, SL_TASK_ARRAY_FILE, NULL);
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL) ||
        g_key_file_get_integer(file, GROUP, "version", NULL) != FORMAT_VERSION)
        return false;
    *array = (SlTaskArray){.first = g_key_file_get_integer(file, GROUP, "first", NULL),
                           .step = g_key_file_get_integer(file, GROUP, "step", NULL),
                           .count = g_key_file_get_integer(file, GROUP, "count", NULL),
                           .ranks = g_key_file_get_integer(file, GROUP, "ranks", NULL)};
    array->last = array->first + (array->count - 1) * array->step;
    return array->step > 0 && array->count > 0;
}

static bool has_task(SlTaskArray array, int64_t task)
{
    return task >= array.first && task <= array.last && (task - array.first) % array.step == 0;
}

/* 0-3 after 0-7 may as well be a new and smaller array. It is a repeat if it leaves nothing undone.
 */
static bool is_repeat(const SlParts *parts, const char *job_folder, SlTaskArray earlier,
                      SlShard shard)
{
    SlTaskArray now = shard.array;
    if (now.ranks != earlier.ranks || now.count >= earlier.count || !has_task(earlier, now.first) ||
        !has_task(earlier, now.last) || !has_task(earlier, shard.task))
        return false;
    if (now.count == 1 || now.step == 0 || now.first != earlier.first)
        return true;
    for (int64_t index = 0;
         index < MIN(earlier.count * earlier.ranks, parts->estimate.slices.count); index++) {
        g_autofree char *path =
            g_strdup_printf("%s/%lld." SL_CHECKPOINT_EXTENSION, job_folder, (long long)index);
        if (!has_task(now, earlier.first + index / earlier.ranks * earlier.step) &&
            !sl_path_is_taken(path))
            return false;
    }
    return true;
}

SlShard sl_task_array_recall(const SlParts *parts, SlShard shard)
{
    if (shard.array.count == 0)
        return shard;
    /* Tasks of one array must agree, though the earlier one may finish between their starts. */
    g_autofree char *own = sl_parts_job_folder(parts, shard.count);
    SlTaskArray earlier;
    if (shard.array.step > 0 && load(own, &earlier) && earlier.first == shard.array.first &&
        earlier.last == shard.array.last && earlier.count == shard.array.count)
        return shard;
    SlShard place = shard;
    int64_t newest = 0;
    g_autoptr(GPtrArray) jobs = sl_parts_list_jobs(parts->all);
    for (guint i = 0; i < jobs->len; i++) {
        if (!load(jobs->pdata[i], &earlier) || !is_repeat(parts, jobs->pdata[i], earlier, shard))
            continue;
        g_autofree char *folder = sl_parts_job_folder(parts, earlier.count * earlier.ranks);
        g_autofree char *path = g_build_filename(folder, SL_TASK_ARRAY_FILE, NULL);
        struct stat status;
        if (g_str_equal(folder, jobs->pdata[i]) && stat(path, &status) == 0 &&
            status.st_mtime >= newest) {
            newest = status.st_mtime;
            place = sl_shard_in_array(shard, earlier);
        }
    }
    return place;
}

bool sl_task_array_remember(const SlParts *parts, SlShard shard, GError **error)
{
    SlTaskArray array = shard.array, stored;
    if (array.count == 0 || (load(parts->folder, &stored) && stored.first == array.first &&
                             stored.last == array.last && stored.count == array.count))
        return true;
    g_autofree char *path = g_build_filename(parts->folder, SL_TASK_ARRAY_FILE, NULL);
    g_autofree char *text =
        g_strdup_printf("[" GROUP "]\nversion=%d\nfirst=%lld\nstep=%lld\ncount=%lld\nranks=%lld\n",
                        FORMAT_VERSION, (long long)array.first, (long long)array.step,
                        (long long)array.count, (long long)array.ranks);
    return sl_save_text(path, text, error);
}
