#include "base/cgroup.h"

#include "base/array.h"

#include <limits.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LINE_SIZE = 64
};

/* The first two numbers of a file. One that is missing, "max" or -1 is 0. */
typedef struct numbers {
    size_t first;
    size_t second;
} numbers;

static numbers read_numbers(const char *directory, const char *name)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", directory, name) >= (int)sizeof path)
        return (numbers){0};
    FILE *file = fopen(path, "re");
    if (!file)
        return (numbers){0};
    char line[LINE_SIZE];
    numbers found = {0};
    if (fgets(line, sizeof line, file) && *line != '-') {
        char *rest;
        found.first = strtoull(line, &rest, 10);
        found.second = strtoull(rest, NULL, 10);
    }
    fclose(file);
    return found;
}

static void limit_memory(pgmb_cgroup *limits, const char *directory, const char *name)
{
    size_t bytes = read_numbers(directory, name).first;
    if (bytes > 0)
        limits->memory_bytes = PGMB_MIN(limits->memory_bytes, bytes);
}

static void limit_cpus(pgmb_cgroup *limits, size_t quota, size_t period)
{
    if (quota > 0 && period > 0)
        limits->n_cpus = PGMB_MIN(limits->n_cpus, pgmb_divide_up(quota, period));
}

/* Lowers the limits to those of one group. */
typedef void group_reader(pgmb_cgroup *limits, const char *directory);

static void read_version_2(pgmb_cgroup *limits, const char *directory)
{
    limit_memory(limits, directory, "memory.max");
    limit_memory(limits, directory, "memory.high");
    numbers cpu = read_numbers(directory, "cpu.max");
    limit_cpus(limits, cpu.first, cpu.second);
}

static void read_version_1_memory(pgmb_cgroup *limits, const char *directory)
{
    limit_memory(limits, directory, "memory.limit_in_bytes");
}

static void read_version_1_cpu(pgmb_cgroup *limits, const char *directory)
{
    size_t quota = read_numbers(directory, "cpu.cfs_quota_us").first;
    if (quota > 0)
        limit_cpus(limits, quota, read_numbers(directory, "cpu.cfs_period_us").first);
}

/* A group is bound by the limits of all the groups above it. */
static void read_upwards(pgmb_cgroup *limits, const char *mount, const char *controller,
                         const char *group, group_reader *read_group)
{
    char directory[PATH_MAX];
    const char *below = strcmp(group, "/") == 0 ? "" : group;
    int length = snprintf(directory, sizeof directory, "%s/%s%s", mount, controller, below);
    if (length >= (int)sizeof directory)
        return;
    char *top = directory + length - strlen(below);
    for (char *end = directory + length; end; end = strrchr(top, '/')) {
        *end = '\0';
        read_group(limits, directory);
    }
}

/* A line reads "0::/path" in version 2, and "4:cpu,cpuacct:/path" in version 1. */
static void read_line(pgmb_cgroup *limits, const char *mount, char *line)
{
    line[strcspn(line, "\n")] = '\0';
    char *group = line;
    strsep(&group, ":");
    char *controllers = strsep(&group, ":");
    for (const char *name; group && (name = strsep(&controllers, ","));) {
        if (!*name)
            read_upwards(limits, mount, name, group, read_version_2);
        else if (strcmp(name, "memory") == 0)
            read_upwards(limits, mount, name, group, read_version_1_memory);
        else if (strcmp(name, "cpu") == 0)
            read_upwards(limits, mount, name, group, read_version_1_cpu);
    }
}

pgmb_cgroup pgmb_cgroup_read(const char *membership, const char *mount)
{
    pgmb_cgroup limits = {SIZE_MAX, SIZE_MAX};
    FILE *groups = fopen(membership, "re");
    if (!groups)
        return limits;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, groups))
        read_line(&limits, mount, line);
    fclose(groups);
    return limits;
}

static pgmb_cgroup own_limits;

static void read_own_limits(void)
{
    own_limits = pgmb_cgroup_read("/proc/self/cgroup", "/sys/fs/cgroup");
}

pgmb_cgroup pgmb_cgroup_of_process(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_own_limits);
    return own_limits;
}
