#include "io/text/gzip.h"

#include "base/sizes.h"
#include "io/path.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

bool gzip_recognise(const unsigned char *head, size_t bytes)
{
    return bytes >= 2 && head[0] == 0x1f && head[1] == 0x8b;
}

/* zlib takes a file that is cut short for one that is still being written: it returns what there
 * is, and may forget the error by the next call. */
static ssize_t read_some(void *packed, char *data, size_t bytes)
{
    int got = gzread(packed, data, (unsigned)size_min((int64_t)bytes, 1 << 30));
    int error = Z_OK;
    gzerror(packed, &error);
    if (error == Z_OK) {
        return got;
    }
    errno = error == Z_ERRNO ? errno : EBADMSG;
    return -1;
}

static int seek(void *packed, off64_t *offset, int whence)
{
    *offset = gzseek(packed, *offset, whence);
    return *offset < 0 ? -1 : 0;
}

static int close_packed(void *packed)
{
    return gzclose_r(packed) == Z_OK ? 0 : EOF;
}

Status gzip_open(const char *path, FILE **file, int *descriptor)
{
    *descriptor = open(path, O_RDONLY | O_CLOEXEC);
    gzFile packed = gzdopen(*descriptor, "rb");
    cookie_io_functions_t functions = {.read = read_some, .seek = seek, .close = close_packed};
    *file = packed ? fopencookie(packed, "r", functions) : NULL;
    if (*file) {
        return OK;
    }
    Status status = path_failure(path, "read");
    if (packed) {
        gzclose_r(packed);
    } else if (*descriptor >= 0) {
        close(*descriptor);
    }
    return status;
}
