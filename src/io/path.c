#include "io/path.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

Status path_format(Path path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, sizeof(Path), format, arguments);
    va_end(arguments);
    if (length < 0 || length >= (int)sizeof(Path)) {
        return bad_input("%.60s...: a path may have at most %zu bytes", path, sizeof(Path) - 1);
    }
    return OK;
}

Status path_beside(const char *file, const char *name, Path path)
{
    const char *slash = strrchr(file, '/');
    int folder_length = slash && name[0] != '/' ? (int)(slash - file + 1) : 0;
    return path_format(path, "%.*s%s", folder_length, file, name);
}

Status path_absolute(const char *name, Path path)
{
    if (name[0] == '/') {
        return path_format(path, "%s", name);
    }
    Path here;
    if (!getcwd(here, sizeof here)) {
        return path_failure(".", "find the current folder");
    }
    return path_format(path, "%s/%s", here, name);
}

Status path_resolve(const char *name, Path path)
{
    Path absolute;
    Path longer;
    char *rest;
    TRY(path_absolute(name, absolute));
    *path = '\0';
    for (char *part = strtok_r(absolute, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
        if (strcmp(part, "..") == 0) {
            path[*path ? path_name(path) - path - 1 : 0] = '\0';
        } else if (strcmp(part, ".") != 0) {
            TRY(path_format(longer, "%s/%s", path, part));
            TRY(realpath(longer, path) ? OK : path_format(path, "%s", longer));
        }
    }
    return OK;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_has_extension(const char *path, const char *extension)
{
    size_t length = strlen(extension);
    return strlen(path) >= length && strcasecmp(path + strlen(path) - length, extension) == 0;
}

bool path_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool path_is_readable_file(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, R_OK) == 0;
}

bool path_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

double path_free_bytes(const char *path)
{
    struct statvfs disk;
    bool known = statvfs(path, &disk) == 0 && disk.f_blocks > 0;
    return known ? (double)disk.f_bavail * (double)disk.f_frsize : INFINITY;
}

bool path_starts_with(const char *path, const char *text)
{
    FILE *file = path_is_readable_file(path) ? fopen(path, "rb") : NULL;
    if (!file) {
        return false;
    }
    while (*text && fgetc(file) == (unsigned char)*text) {
        text++;
    }
    fclose(file);
    return !*text;
}

Status path_make_folders(const char *path)
{
    for (size_t length = 1; length <= strlen(path); length++) {
        if (path[length] == '/' || !path[length]) {
            Path folder;
            TRY(path_format(folder, "%.*s", (int)length, path));
            if (!path_exists(folder) && mkdir(folder, 0777) != 0 && errno != EEXIST) {
                return path_failure(folder, "create the folder");
            }
        }
    }
    return OK;
}

Status path_open_input(const char *path, FILE **file, int64_t *bytes)
{
    struct stat info;
    if (stat(path, &info) != 0) {
        return bad_input("%s: cannot read: %s", path, strerror(errno));
    }
    if (!S_ISREG(info.st_mode)) {
        return bad_input("%s: is %s, not a regular file", path,
                         S_ISDIR(info.st_mode) ? "a folder" : "a pipe or a device");
    }
    *file = fopen(path, "rb");
    if (!*file) {
        return bad_input("%s: cannot read: %s", path, strerror(errno));
    }
    *bytes = info.st_size;
    return OK;
}

Status path_input_bytes(const char *path, int64_t *bytes)
{
    FILE *file = NULL;
    TRY(path_open_input(path, &file, bytes));
    fclose(file);
    return OK;
}

Status path_read_head(const char *path, unsigned char *head, size_t *bytes)
{
    FILE *file = NULL;
    int64_t size;
    TRY(path_open_input(path, &file, &size));
    *bytes = fread(head, 1, *bytes, file);
    fclose(file);
    return *bytes > 0 ? OK : bad_input("%s: the file is empty", path);
}

Status path_open_output(const char *path, FILE **file)
{
    *file = fopen(path, "w");
    return *file ? OK : path_failure(path, "write");
}

Status path_close_output(const char *path, FILE *file)
{
    bool failed = ferror(file);
    failed |= fclose(file) != 0;
    return failed ? path_failure(path, "write") : OK;
}

Status path_sync(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return path_failure(path, "open");
    }
    /* Some file systems cannot sync a folder, or drop pages; neither is a fault of the data. */
    Status status = fsync(descriptor) == 0 || errno == EINVAL ? OK : path_failure(path, "write");
    (void)posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    close(descriptor);
    return status;
}

void path_start_sync(int descriptor)
{
    (void)sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}

Status path_failure(const char *path, const char *action)
{
    return failure("%s: cannot %s: %s", path, action, strerror(errno));
}
