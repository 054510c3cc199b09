/* Preloaded, this makes a file system misbehave as real ones do. The environment says how:
 *
 *     FAULT_MISSING  calls that are not supported: fallocate, statvfs, flock
 *     FAULT_FILE     part of the name of the files that the next three concern
 *     FAULT_WRITES   "full N": writes fail after a process has made N; "lost N": they seem to work
 *     FAULT_GATE     fsync does not return while this file exists, and makes it non-empty
 *     FAULT_STALL    the seconds that a process's first pread of 64 KiB or more takes
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>

/* Declared here, since the system's headers name the parameters otherwise. */
int fallocate(int descriptor, int mode, off_t start, off_t bytes);
int statvfs(const char *path, void *disk);
int flock(int descriptor, int operation);
int fsync(int descriptor);
ssize_t pread(int descriptor, void *data, size_t bytes, off_t start);
ssize_t pwrite(int descriptor, const void *data, size_t bytes, off_t start);
ssize_t readlink(const char *path, char *target, size_t bytes);
int truncate(const char *path, off_t bytes);

#define REAL(call) ((__typeof__(&(call)))dlsym(RTLD_NEXT, #call))

static bool is_missing(const char *call)
{
    const char *missing = getenv("FAULT_MISSING");
    errno = missing && strstr(missing, call) ? EOPNOTSUPP : 0;
    return errno != 0;
}

int fallocate(int descriptor, int mode, off_t start, off_t bytes)
{
    return is_missing("fallocate") ? -1 : REAL(fallocate)(descriptor, mode, start, bytes);
}

int statvfs(const char *path, void *disk)
{
    return is_missing("statvfs") ? -1 : REAL(statvfs)(path, disk);
}

int flock(int descriptor, int operation)
{
    return is_missing("flock") ? -1 : REAL(flock)(descriptor, operation);
}

static bool is_concerned(int descriptor)
{
    const char *part = getenv("FAULT_FILE");
    char link[64];
    char path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return part && readlink(link, path, sizeof path - 1) > 0 && *path == '/' &&
           strstr(strrchr(path, '/'), part);
}

int fsync(int descriptor)
{
    const char *gate = getenv("FAULT_GATE");
    while (gate && is_concerned(descriptor) && truncate(gate, 1) == 0) {
        nanosleep(&(struct timespec){0, 5000000}, NULL);
    }
    return REAL(fsync)(descriptor);
}

ssize_t pread(int descriptor, void *data, size_t bytes, off_t start)
{
    static atomic_long made;
    const char *stall = getenv("FAULT_STALL");
    if (stall && bytes >= 1 << 16 && is_concerned(descriptor) && made++ == 0) {
        nanosleep(&(struct timespec){strtol(stall, NULL, 10), 0}, NULL);
    }
    return REAL(pread)(descriptor, data, bytes, start);
}

/* Leaves the result of a write that goes wrong in `bytes`. */
static bool goes_wrong(int descriptor, ssize_t *bytes)
{
    static atomic_long made;
    const char *how = getenv("FAULT_WRITES");
    if (!how || !is_concerned(descriptor) || made++ < strtol(how + strlen("full"), NULL, 10)) {
        return false;
    }
    if (*how == 'f') {
        errno = ENOSPC;
        *bytes = -1;
    }
    return true;
}

ssize_t pwrite(int descriptor, const void *data, size_t bytes, off_t start)
{
    ssize_t result = (ssize_t)bytes;
    return goes_wrong(descriptor, &result) ? result : REAL(pwrite)(descriptor, data, bytes, start);
}
