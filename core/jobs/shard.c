#include "core/jobs/shard.h"

#define MAX_SHARDS 1000000

/* Each launcher's names for a rank and for their number. MPI comes first: inside a Slurm job,
 * mpirun's ranks inherit the variables of the job or of their node's daemon. */
static const char *const rank_names[][2] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    {"SLURM_PROCID", "SLURM_NTASKS"},
};

static bool parse_number(const char *text, int64_t *number)
{
    return g_ascii_string_to_signed(text, 10, 0, INT32_MAX, number, NULL);
}

static bool is_valid(SlShard shard)
{
    return shard.index >= 0 && shard.index < shard.count && shard.count <= MAX_SHARDS;
}

/* Leaves `number` as it is if the variable is not set. */
static bool read_variable(const char *name, int64_t *number, GError **error)
{
    const char *text = g_getenv(name);
    return !text || parse_number(text, number) ||
           sl_fail(error, SL_ERROR_USAGE, _("%s is '%s', which is no whole number"), name, text);
}

static bool read_rank(SlShard *rank, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rank_names); i++) {
        const char *index = rank_names[i][0], *count = rank_names[i][1];
        if (!g_getenv(index) || !g_getenv(count))
            continue;
        if (!read_variable(index, &rank->index, error) ||
            !read_variable(count, &rank->count, error))
            return false;
        /* A job's script, outside any step, is one process however many tasks it may start. */
        if (g_str_equal(count, "SLURM_NTASKS") && g_getenv("SLURM_JOB_NODELIST"))
            *rank = (SlShard){.count = 1};
        return is_valid(*rank) ||
               sl_fail(error, SL_ERROR_USAGE, _("%s is not below %s"), index, count);
    }
    return true;
}

/* An array may start at any number and go in steps, as 1-8 or 0-30:10 do. For a list such as 0,2,4
 * Slurm gives a step of 1, so the step is taken from the ends. Of an uneven list, some task then
 * lies between the steps. */
static bool read_array(SlShard *shard, GError **error)
{
    if (!g_getenv("SLURM_ARRAY_TASK_ID"))
        return true;
    SlTaskArray *array = &shard->array;
    int64_t step = 1;
    if (!read_variable("SLURM_ARRAY_TASK_ID", &shard->task, error) ||
        !read_variable("SLURM_ARRAY_TASK_MIN", &array->first, error) ||
        !read_variable("SLURM_ARRAY_TASK_STEP", &step, error) ||
        !read_variable("SLURM_ARRAY_TASK_COUNT", &array->count, error))
        return false;
    array->last = array->first + (array->count - 1) * MAX(step, 1);
    if (!read_variable("SLURM_ARRAY_TASK_MAX", &array->last, error))
        return false;
    if (array->count < 1 || array->count > MAX_SHARDS || shard->task < array->first ||
        shard->task > array->last)
        return sl_fail(error, SL_ERROR_USAGE,
                       _("the variables of the Slurm array do not fit together; give K/N"));
    step = array->count > 1 ? MAX((array->last - array->first) / (array->count - 1), 1) : 1;
    bool is_even = array->first + (array->count - 1) * step == array->last &&
                   (shard->task - array->first) % step == 0;
    array->step = is_even ? step : 0;
    return true;
}

SlShard sl_shard_in_array(SlShard shard, SlTaskArray array)
{
    shard.array = array;
    shard.index = (shard.task - array.first) / array.step * array.ranks + shard.rank;
    shard.count = array.count * array.ranks;
    return shard;
}

static bool detect(SlShard *shard, GError **error)
{
    *shard = (SlShard){0};
    if (!read_rank(shard, error) || !read_array(shard, error))
        return false;
    if (shard->count == 0 && shard->array.count == 0)
        return sl_fail(error, SL_ERROR_USAGE,
                       _("auto found no Slurm array, srun or mpirun around it; give K/N"));
    shard->rank = shard->index;
    shard->array.ranks = MAX(shard->count, 1);
    if (shard->array.step > 0)
        *shard = sl_shard_in_array(*shard, shard->array);
    return true;
}

bool sl_shard_check(SlShard shard, GError **error)
{
    return shard.array.count == 0 || shard.array.step > 0 ||
           sl_fail(error, SL_ERROR_USAGE,
                   _("--shard: the numbers of the Slurm array are not evenly spaced; give K/N"));
}

bool sl_shard_parse(const char *text, SlShard *shard, GError **error)
{
    if (g_ascii_strcasecmp(text, "auto") == 0)
        return detect(shard, error);
    g_auto(GStrv) parts = g_strsplit(text, "/", 0);
    return (g_strv_length(parts) == 2 && parse_number(parts[0], &shard->index) &&
            parse_number(parts[1], &shard->count) && is_valid(*shard)) ||
           sl_fail(error, SL_ERROR_USAGE, _("'%s' is not auto, or K/N with K from 0 to N - 1"),
                   text);
}

SlSpan sl_shard_span(SlShard shard, SlSpan items)
{
    int64_t shards = MAX(shard.count, 1);
    int64_t each = items.count / shards, rest = items.count % shards;
    return (SlSpan){items.start + shard.index * each + MIN(shard.index, rest),
                    each + (shard.index < rest)};
}
