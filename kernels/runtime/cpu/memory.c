#include "kernels/runtime/cpu/memory.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define UNLIMITED SIZE_MAX

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The number after `label` at the start of a line, in bytes. */
static size_t read_size(const char *path, const char *label)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return UNLIMITED;
    size_t size = UNLIMITED;
    for (char line[256], *end; size == UNLIMITED && fgets(line, sizeof line, file);) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        size_t number = strtoull(line + strlen(label), &end, 10);
        if (end > line + strlen(label))
            size = strstr(end, "kB") ? number * 1024 : number;
    }
    (void)fclose(file);
    return size;
}

/* The tightest limit from the group up to the root. */
static size_t group_limit(const char *mount, char *group, const char *name)
{
    size_t limit = UNLIMITED;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[2 * PATH_MAX];
        (void)snprintf(path, sizeof path, "%s%s/%s", mount, group, name);
        limit = least(limit, read_size(path, ""));
    }
    return limit;
}

static size_t groups_limit(void)
{
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return UNLIMITED;
    size_t limit = UNLIMITED;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *version_1 = strstr(line, ":memory:");
        if (version_1)
            limit =
                least(limit, group_limit("/sys/fs/cgroup/memory", strchr(version_1 + 1, ':') + 1,
                                         "memory.limit_in_bytes"));
        else if (strncmp(line, "0::", 3) == 0)
            limit = least(limit, group_limit("/sys/fs/cgroup", line + 3, "memory.max"));
    }
    (void)fclose(file);
    return limit;
}

/* What a group uses is mostly file cache, which gives way, so only our own data are taken off. */
static size_t group_memory_left(void)
{
    size_t limit = groups_limit();
    size_t used = limit == UNLIMITED ? UNLIMITED : read_size("/proc/self/status", "RssAnon:");
    return used == UNLIMITED ? limit : limit - least(used, limit);
}

static size_t address_space_left(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return UNLIMITED;
    size_t used = read_size("/proc/self/status", "VmSize:");
    return limit.rlim_cur - (used < limit.rlim_cur ? used : 0);
}

size_t sl_cpu_free_memory(size_t total)
{
    return least(least(total, read_size("/proc/meminfo", "MemAvailable:")),
                 least(group_memory_left(), address_space_left()));
}
