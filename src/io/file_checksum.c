#include "io/file_checksum.h"

#include "base/host.h"
#include "io/path.h"

#include <stdlib.h>
#include <xxhash.h>

enum { BLOCK_BYTES = 1 << 20, LEAST_BLOCKS = 32 /* for a thread */ };

/* The blocks from byte `skip` on. */
typedef struct {
    const char *path;
    int64_t skip;
    int64_t bytes; /* of the whole file */
} Blocks;

static Status hash_blocks(Blocks blocks, Range run, FILE *file, char *buffer, uint64_t *sum)
{
    for (int64_t block = run.first; block < range_end(run); block++) {
        int64_t start = blocks.skip + block * BLOCK_BYTES;
        size_t bytes = (size_t)size_min(BLOCK_BYTES, blocks.bytes - start);
        if (fseeko(file, start, SEEK_SET) != 0 || fread(buffer, 1, bytes, file) != bytes) {
            return feof(file) ? failure("%s: shrank while it was read", blocks.path)
                              : path_failure(blocks.path, "read");
        }
        *sum += XXH64(buffer, bytes, (uint64_t)block);
    }
    return OK;
}

static Status sum_run(Blocks blocks, Range run, uint64_t *sum)
{
    FILE *file;
    char *buffer = NULL;
    TRY(path_open_input(blocks.path, &file, &(int64_t){0}));
    Status status = ALLOCATE(buffer, BLOCK_BYTES);
    status = status ? status : hash_blocks(blocks, run, file, buffer, sum);
    free(buffer);
    fclose(file);
    return status;
}

static Status sum_on_threads(Blocks blocks, Range share, int threads, uint64_t *total)
{
    int parts = (int)size_max(1, size_min(threads, share.count / LEAST_BLOCKS));
    Status status = OK;
#pragma omp parallel for num_threads(parts)
    for (int part = 0; part < parts; part++) {
        uint64_t sum = 0;
        Status own = sum_run(blocks, range_part(share, parts, part), &sum);
#pragma omp critical
        {
            *total += sum;
            status = status_first(status, own);
        }
    }
    if (parts > 1) {
        host_dismiss_threads();
    }
    return status;
}

static Status sum_share(const World *world, const char *path, int64_t skip, FileChecksum *checksum)
{
    *checksum = (FileChecksum){0};
    FILE *file;
    Status status = path_open_input(path, &file, &checksum->bytes);
    if (!status) {
        fclose(file);
        Range all = {0, size_divide_up(size_max(checksum->bytes - skip, 0), BLOCK_BYTES)};
        status = sum_on_threads((Blocks){path, skip, checksum->bytes},
                                range_part(all, world->size, world->rank), world->threads,
                                &checksum->sum);
    }
    if (status) {
        status->code = EXIT_FAILED; /* it says nothing of the file's contents */
    }
    return status;
}

Status file_checksum_alone(const char *path, FileChecksum *checksum)
{
    return sum_share(&(World){.size = 1}, path, 0, checksum);
}

Status file_checksum(World *world, const char *path, int64_t skip, FileChecksum *checksum)
{
    Status status = sum_share(world, path, skip, checksum);
    TRY(world_agree(world, status_at(status, "on %s", host_name().text)));
    return world_reduce(world, (int64_t *)&checksum->sum, 1, REDUCE_SUM);
}
