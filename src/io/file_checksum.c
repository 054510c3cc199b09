#include "io/file_checksum.h"

#include "base/host.h"
#include "io/path.h"

#include <stdlib.h>
#include <xxhash.h>

enum { BLOCK_BYTES = 1 << 20 };

static Status hash_share(int rank, int ranks, FILE *file, const char *path, int64_t skip,
                         char *buffer, FileChecksum *checksum)
{
    Range all = {0, size_divide_up(size_max(checksum->bytes - skip, 0), BLOCK_BYTES)};
    Range share = range_part(all, ranks, rank);
    for (int64_t block = share.first; block < range_end(share); block++) {
        int64_t start = skip + block * BLOCK_BYTES;
        size_t bytes = (size_t)size_min(BLOCK_BYTES, checksum->bytes - start);
        if (fseeko(file, start, SEEK_SET) != 0 || fread(buffer, 1, bytes, file) != bytes) {
            return feof(file) ? failure("%s: shrank while it was read", path)
                              : path_failure(path, "read");
        }
        checksum->sum += XXH64(buffer, bytes, (uint64_t)block);
    }
    return OK;
}

static Status sum_share(int rank, int ranks, const char *path, int64_t skip, FileChecksum *checksum)
{
    *checksum = (FileChecksum){0};
    FILE *file = NULL;
    char *buffer = NULL;
    Status status = path_open_input(path, &file, &checksum->bytes);
    status = status ? status : ALLOCATE(buffer, BLOCK_BYTES);
    status = status ? status : hash_share(rank, ranks, file, path, skip, buffer, checksum);
    free(buffer);
    if (file) {
        fclose(file);
    }
    if (status) {
        status->code = EXIT_FAILED; /* it says nothing of the file's contents */
    }
    return status;
}

Status file_checksum_alone(const char *path, FileChecksum *checksum)
{
    return sum_share(0, 1, path, 0, checksum);
}

Status file_checksum(World *world, const char *path, int64_t skip, FileChecksum *checksum)
{
    Status status = sum_share(world->rank, world->size, path, skip, checksum);
    TRY(world_agree(world, status_at(status, "on %s", host_name().text)));
    return world_reduce(world, (int64_t *)&checksum->sum, 1, REDUCE_SUM);
}
