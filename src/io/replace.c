#include "io/replace.h"

#include "base/quantity.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define DRAFT_SUFFIX ".part"

enum { TOKEN_DIGITS = 12 };

/* For a format's own records, which HDF5 writes last and cannot do without. */
enum { SPARE_BYTES = 1 << 16 };

Status replace_draft_path(const char *path, Path draft)
{
    return path_format(draft, "%s" DRAFT_SUFFIX, path);
}

Status replace_own_draft_path(const char *path, uint64_t token, Path draft)
{
    return path_format(draft, "%s" DRAFT_SUFFIX ".%0*" PRIx64, path, TOKEN_DIGITS, token);
}

bool replace_marks_draft(const char *suffix)
{
    if (strncmp(suffix, DRAFT_SUFFIX, strlen(DRAFT_SUFFIX)) != 0) {
        return false;
    }
    const char *rest = suffix + strlen(DRAFT_SUFFIX);
    return !*rest || (*rest == '.' && strspn(rest + 1, "0123456789abcdef") >= TOKEN_DIGITS);
}

/* Not posix_fallocate: where the file system cannot reserve, that would write every block. */
static int claim(int descriptor, double bytes)
{
    if (fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes) == 0) {
        return 0;
    }
    int error = errno;
    struct statvfs disk;
    bool known = fstatvfs(descriptor, &disk) == 0 && disk.f_blocks > 0;
    return known && (double)disk.f_bavail * (double)disk.f_frsize < bytes ? ENOSPC : error;
}

/* The size stays 0, because HDF5 would truncate a longer file, and so give the room back. */
Status replace_reserve(const char *draft, double bytes)
{
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        return failure("cannot write: %s", strerror(errno));
    }
    int error = claim(descriptor, bytes + SPARE_BYTES);
    close(descriptor);
    if (error == ENOSPC || error == EDQUOT || error == EFBIG) {
        return failure("cannot write %s: %s", format_bytes(bytes).text, strerror(error));
    }
    return OK;
}

/* Truncating a file to its own size frees what was reserved beyond it. */
static Status settle(const char *draft)
{
    struct stat info;
    if (stat(draft, &info) != 0 || truncate(draft, info.st_size) != 0) {
        return path_failure(draft, "write");
    }
    return path_sync(draft);
}

static Status give_name(const char *draft, const char *path, const char *previous)
{
    TRY(settle(draft));
    if (previous && rename(path, previous) != 0 && errno != ENOENT) {
        return path_failure(previous, "write");
    }
    if (rename(draft, path) != 0) {
        return path_failure(path, "write");
    }
    Path folder;
    TRY(path_beside(path, ".", folder));
    return path_sync(folder);
}

Status replace_finish(const char *draft, const char *path, const char *previous, Status written)
{
    Status status = written ? written : give_name(draft, path, previous);
    if (status) {
        unlink(draft);
    }
    return status;
}

Status replace_text(const char *path, Status (*write)(const void *content, FILE *out),
                    const void *content)
{
    Path draft;
    FILE *out;
    TRY(replace_draft_path(path, draft));
    TRY(path_open_output(draft, &out));
    Status status = write(content, out);
    return replace_finish(draft, path, NULL, status_first(status, path_close_output(path, out)));
}
