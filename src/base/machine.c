#include "base/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/macros.h"

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "re");
}

/* The `nth` number after `key` at the start of a line; 0 for none, "max" or a negative one. */
static uint64_t number_in_file(const char *folder, const char *name, const char *key, int nth) {
    FILE *file = open_in(folder, name);
    if (!file)
        return 0;
    long long value = 0;
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        char *at = line + strlen(key);
        for (int i = 0; i <= nth; i++)
            value = strtoll(at, &at, 10);
        break;
    }
    fclose(file);
    return (uint64_t)MAX(value, 0);
}

static bool lists_controller(char *list, const char *controller) {
    for (char *name; (name = strsep(&list, ","));) {
        if (strcmp(name, controller) == 0)
            return true;
    }
    return false;
}

typedef uint64_t CgroupLimit(const char *folder, bool version_2);

/* The least non-zero `limit` of this process's cgroups and their ancestors, or `least`. */
static uint64_t tightest(const char *controller, CgroupLimit *limit, uint64_t least) {
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return least;
    for (char line[PATH_MAX - 64]; fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        bool version_2 = group && !*controllers;
        if (!group || !(version_2 || lists_controller(controllers, controller)))
            continue;
        char folder[PATH_MAX];
        int root =
            snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s", version_2 ? "" : controller);
        snprintf(folder + root, sizeof folder - root, "%s", group);
        for (char *end = strchr(folder, '\0'); end; end = strrchr(folder + root, '/')) {
            *end = '\0';
            uint64_t value = limit(folder, version_2);
            least = value ? MIN(least, value) : least;
        }
    }
    fclose(file);
    return least;
}

static uint64_t cpu_quota(const char *folder, bool version_2) {
    uint64_t quota = number_in_file(folder, version_2 ? "cpu.max" : "cpu.cfs_quota_us", "", 0);
    uint64_t period = version_2 ? number_in_file(folder, "cpu.max", "", 1)
                                : number_in_file(folder, "cpu.cfs_period_us", "", 0);
    return quota && period ? DIVIDE_UP(quota, period) : 0;
}

/* The file lists ranges, as in "0-3,8". */
static uint64_t cpuset_size(const char *folder, bool version_2) {
    FILE *file = open_in(folder, version_2 ? "cpuset.cpus.effective" : "cpuset.effective_cpus");
    if (!file)
        return 0;
    uint64_t count = 0;
    char *range = NULL;
    for (size_t capacity = 0; getdelim(&range, &capacity, ',', file) > 0;) {
        char *end;
        uint64_t first = strtoull(range, &end, 10);
        if (end > range)
            count += *end == '-' ? strtoull(end + 1, NULL, 10) - first + 1 : 1;
    }
    free(range);
    fclose(file);
    return count;
}

static uint64_t memory_limit(const char *folder, bool version_2) {
    return number_in_file(folder, version_2 ? "memory.max" : "memory.limit_in_bytes", "", 0);
}

/* Cached files count as free, since the kernel drops them on demand. A full cgroup gives 1, as 0
 * would mean that it has no limit. */
static uint64_t memory_left(const char *folder, bool version_2) {
    uint64_t limit = memory_limit(folder, version_2);
    uint64_t used = number_in_file(folder, "memory.stat", version_2 ? "anon " : "total_rss ", 0) +
                    number_in_file(folder, "memory.stat", version_2 ? "shmem " : "total_shmem ", 0);
    return limit > used ? limit - used : limit != 0;
}

int machine_usable_cpus(void) {
    cpu_set_t allowed;
    long cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                    : sysconf(_SC_NPROCESSORS_ONLN);
    return (int)tightest("cpu", cpu_quota, MAX(cpus, 1));
}

int machine_cgroup_cpus(void) {
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return (int)tightest("cpu", cpu_quota, tightest("cpuset", cpuset_size, MAX(online, 1)));
}

uint64_t machine_memory_limit(void) {
    return tightest("memory", memory_limit, (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize());
}

uint64_t machine_memory_available(void) {
    uint64_t available = number_in_file("/proc", "meminfo", "MemAvailable:", 0) * 1024;
    return tightest("memory", memory_left, available ? available : machine_memory_limit());
}

SimdLevel machine_simd_level(void) {
#ifdef __x86_64__
    /* Every CPU with these three has the rest of the level, which older compilers can't ask for. */
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi2"))
        return SIMD_NONE;
    bool wide = __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vbmi") &&
                __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512vnni");
    return wide ? SIMD_AVX512 : SIMD_AVX2;
#else
    return SIMD_NONE;
#endif
}

const char *machine_limit_advice(void) {
    int fd = open("/", O_PATH | O_CLOEXEC);
    if (fd < 0 && errno == EMFILE)
        return "; raise ulimit -n";
    if (fd >= 0)
        close(fd);
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY
               ? "; raise ulimit -v"
               : "";
}
