#include "ui/cli/workers.h"

#include "core/io/common/parallel.h"

bool sl_cli_parse_workers(const SlCliEngineFlags *given, const char *shard, SlCliWorkers *workers,
                          GError **error)
{
    *workers = (SlCliWorkers){0};
    g_auto(GStrv) numbers = g_strsplit(given->device ? given->device : "0", ",", 0);
    if (g_strv_length(numbers) > SL_MAX_WORKERS)
        return sl_fail(error, SL_ERROR_USAGE, _("--device: at most %d may be named"),
                       SL_MAX_WORKERS);
    for (char **number = numbers; *number; number++) {
        SlCliEngineFlags one = *given;
        one.device = g_strstrip(*number);
        if (!sl_cli_engine_options(&one, &workers->options, error))
            return false;
        workers->devices[workers->count++] = workers->options.device;
    }
    sl_set_decoding_threads(workers->options.threads);
    return !shard || sl_shard_parse(shard, &workers->shard, error) ||
           sl_cli_blame("--shard", error);
}
