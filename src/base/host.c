#include "base/host.h"

#include <limits.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

double host_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void host_sleep(double seconds)
{
    struct timespec pause = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
    nanosleep(&pause, NULL);
}

void host_sleep_exactly(double seconds)
{
    double until = host_seconds() + seconds;
    (void)prctl(PR_SET_TIMERSLACK, 1); /* a refusal costs 50 us */
    while (seconds > 0) {
        host_sleep(seconds);
        seconds = until - host_seconds();
    }
}

typedef char Line[PATH_MAX];

/* What follows `key` on the first line of a system file that starts with it. */
static bool read_value(const char *path, const char *key, Line value)
{
    FILE *file = fopen(path, "r");
    if (!file) {
        return false;
    }
    Line line;
    bool found = false;
    while (!found && fgets(line, sizeof line, file)) {
        found = strncmp(line, key, strlen(key)) == 0;
    }
    fclose(file);
    if (found) {
        line[strcspn(line, "\n")] = '\0';
        snprintf(value, sizeof(Line), "%s", line + strlen(key));
    }
    return found;
}

/* The number after `key` in a system file; infinity where there is none, as for "max". */
static double read_limit(const char *path, const char *key)
{
    Line value;
    if (!read_value(path, key, value)) {
        return INFINITY;
    }
    char *end;
    double limit = strtod(value, &end);
    return end == value ? INFINITY : limit;
}

/* Slurm and containers set the limit on a control group above the process's own. */
static double least_limit(const char *root, const char *hierarchy, char *group, const char *name)
{
    double limit = INFINITY;
    for (char *cut = group + strlen(group); cut; cut = strrchr(group, '/')) {
        *cut = '\0';
        char path[2 * sizeof(Line)];
        snprintf(path, sizeof path, "%s/sys/fs/cgroup%s%s/%s", root, hierarchy, group, name);
        limit = fmin(limit, read_limit(path, ""));
    }
    return limit;
}

/* A line is NUMBER:CONTROLLERS:GROUP. That of version 2 names no controllers. */
static double limit_of_hierarchy(const char *root, char *line)
{
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    char *group = strsep(&line, "\n");
    if (group && !*controllers) {
        return least_limit(root, "", group, "memory.max");
    }
    while (group && controllers) {
        if (strcmp(strsep(&controllers, ","), "memory") == 0) {
            return least_limit(root, "/memory", group, "memory.limit_in_bytes");
        }
    }
    return INFINITY;
}

double host_control_group_limit(const char *root)
{
    Line line;
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "r");
    if (!file) {
        return INFINITY;
    }
    double limit = INFINITY;
    while (fgets(line, sizeof line, file)) {
        limit = fmin(limit, limit_of_hierarchy(root, line));
    }
    fclose(file);
    return limit;
}

double host_memory_available(void)
{
    return fmin(1024 * read_limit("/proc/meminfo", "MemAvailable:"), host_control_group_limit(""));
}

double host_memory_total(void)
{
    return fmin(1024 * read_limit("/proc/meminfo", "MemTotal:"), host_control_group_limit(""));
}

static MappingLimit mapping_limit(int resource, const char *name, const char *used)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
        return (MappingLimit){name, INFINITY, INFINITY};
    }
    double kibibytes = read_limit("/proc/self/status", used);
    double bytes = (double)limit.rlim_cur;
    return (MappingLimit){name, bytes, bytes - (isfinite(kibibytes) ? 1024 * kibibytes : 0)};
}

MappingLimit host_mapping_limit(void)
{
    MappingLimit all = mapping_limit(RLIMIT_AS, "ulimit -v", "VmSize:");
    MappingLimit data = mapping_limit(RLIMIT_DATA, "ulimit -d", "VmData:");
    return data.left < all.left ? data : all;
}

/* getrusage is the second choice: it also counts the program that launched this one. */
int64_t host_memory_peak(void)
{
    double kibibytes = read_limit("/proc/self/status", "VmHWM:");
    if (isfinite(kibibytes)) {
        return (int64_t)kibibytes * 1024;
    }
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 ? (int64_t)usage.ru_maxrss * 1024 : 0;
}

void host_dismiss_threads(void)
{
    (void)omp_pause_resource_all(omp_pause_soft); /* a refusal costs only speed */
}

HostName host_name(void)
{
    HostName name = {0};
    return gethostname(name.text, sizeof name.text - 1) == 0 ? name : (HostName){"unknown"};
}

HostName host_identity(void)
{
    HostName identity = host_name();
    Line boot;
    if (read_value("/proc/sys/kernel/random/boot_id", "", boot)) {
        snprintf(identity.text, sizeof identity.text, "%.63s", boot);
    }
    return identity;
}

void host_processor_name(char *name, size_t bytes)
{
    Line value;
    bool known = read_value("/proc/cpuinfo", "model name", value);
    snprintf(name, bytes, "%s", known ? value + strspn(value, " \t:") : "CPU");
}
