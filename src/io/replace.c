#include "io/replace.h"

#include "base/quantity.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* For a format's own records, which HDF5 writes last and cannot do without. */
enum { SPARE_BYTES = 1 << 16 };

Status replace_draft_path(const char *path, Path draft)
{
    return path_format(draft, "%s" DRAFT_SUFFIX, path);
}

/* Not posix_fallocate: where the file system cannot reserve, that would write every block. */
static int claim(int descriptor, double bytes)
{
    if (fallocate(descriptor, 0, 0, (off_t)bytes) == 0) {
        return 0;
    }
    int error = errno;
    struct statvfs disk;
    bool known = fstatvfs(descriptor, &disk) == 0 && disk.f_blocks > 0;
    return known && (double)disk.f_bavail * (double)disk.f_frsize < bytes ? ENOSPC : error;
}

Status replace_check_room(const char *path, double bytes)
{
    Path draft;
    TRY(replace_draft_path(path, draft));
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (descriptor < 0) {
        return path_failure(path, "write");
    }
    int error = claim(descriptor, bytes + SPARE_BYTES);
    close(descriptor);
    unlink(draft);
    if (error == ENOSPC || error == EDQUOT || error == EFBIG) {
        return failure("%s: cannot write %s: %s", path, format_bytes(bytes).text, strerror(error));
    }
    return OK;
}

Status replace_finish(const char *path, Status written)
{
    Path draft;
    Status status = replace_draft_path(path, draft);
    if (status) {
        return status_first(written, status);
    }
    if (!written && rename(draft, path) != 0) {
        written = path_failure(path, "write");
    }
    if (written) {
        unlink(draft);
    }
    return written;
}

Status replace_text(const char *path, Status (*write)(const void *content, FILE *out),
                    const void *content)
{
    Path draft;
    FILE *out;
    TRY(replace_draft_path(path, draft));
    TRY(path_open_output(draft, &out));
    Status status = write(content, out);
    return replace_finish(path, status_first(status, path_close_output(path, out)));
}
