#include "io/read_back.h"

#include "base/host.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 20, LEAST_BYTES = 16 << 20 /* for a thread */ };

static int compare_part(int descriptor, Range part, const char *written, bool *differs)
{
    char *found = malloc(PIECE_BYTES);
    int error = found ? 0 : ENOMEM;
    for (int64_t done = 0; !error && !*differs && done < part.count;) {
        ssize_t more = pread(descriptor, found, (size_t)size_min(PIECE_BYTES, part.count - done),
                             part.first + done);
        error = more < 0 ? errno : 0;
        *differs = more == 0 || (more > 0 && memcmp(found, written + done, (size_t)more) != 0);
        done += more;
    }
    free(found);
    return error;
}

int read_back(int descriptor, Range bytes, const void *written, int threads, bool *differs)
{
    int parts = (int)size_max(1, size_min(threads, bytes.count / LEAST_BYTES));
    int error = 0;
    bool any_differs = false;
#pragma omp parallel for num_threads(parts) reduction(max : error) reduction(|| : any_differs)
    for (int number = 0; number < parts; number++) {
        Range part = range_part(bytes, parts, number);
        const char *own = (const char *)written + (part.first - bytes.first);
        bool own_differs = false;
        error = (int)size_max(error, compare_part(descriptor, part, own, &own_differs));
        any_differs = any_differs || own_differs;
    }
    if (parts > 1) {
        host_dismiss_threads();
    }
    *differs = any_differs;
    return error;
}
