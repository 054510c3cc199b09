#include "io/checkpoint/seal.h"

#include "io/file_checksum.h"
#include "io/path.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BEFORE_SIZE SEAL_OPENING "bytes "
#define BEFORE_SUM "\nchecksum "

typedef struct {
    char text[SEAL_BYTES + 1];
} Seal;

static Seal seal_of(FileChecksum checksum)
{
    Seal seal = {0};
    snprintf(seal.text, sizeof seal.text, BEFORE_SIZE "%" PRId64 BEFORE_SUM "%016" PRIx64 "\n",
             checksum.bytes, checksum.sum);
    return seal;
}

bool seal_recognise(const unsigned char *head, size_t bytes)
{
    bool has_sum = memmem(head, bytes, BEFORE_SUM, strlen(BEFORE_SUM)) && !head[bytes - 1];
    return has_sum ||
           (bytes >= strlen(SEAL_OPENING) && memcmp(head, SEAL_OPENING, strlen(SEAL_OPENING)) == 0);
}

static Status compare(const char *path, FileChecksum checksum)
{
    FILE *file;
    int64_t bytes;
    Seal found = {0};
    TRY(path_open_input(path, &file, &bytes));
    size_t got = fread(found.text, 1, SEAL_BYTES, file);
    fclose(file);

    if (got < SEAL_BYTES) {
        return bad_input("%s: is cut short: it has only %zu bytes", path, got);
    }
    if (memcmp(found.text, seal_of(checksum).text, SEAL_BYTES) == 0) {
        return OK;
    }
    if (strncmp(found.text, BEFORE_SIZE, strlen(BEFORE_SIZE)) != 0) {
        return bad_input("%s: is damaged: it does not begin as a checkpoint does", path);
    }
    int64_t stated = strtoll(found.text + strlen(BEFORE_SIZE), NULL, 10);
    if (bytes < stated) {
        return bad_input("%s: is cut short: it has %" PRId64 " of its %" PRId64 " bytes", path,
                         bytes, stated);
    }
    return bad_input("%s: is damaged: it does not match its checksum", path);
}

static Status stamp(const char *path, FileChecksum checksum)
{
    FILE *file = fopen(path, "r+b");
    if (!file) {
        return path_failure(path, "write");
    }
    fwrite(seal_of(checksum).text, 1, SEAL_BYTES, file);
    TRY(path_close_output(path, file));
    TRY(path_sync(path));
    return compare(path, checksum);
}

static Status with_checksum(World *world, const char *path,
                            Status (*act)(const char *path, FileChecksum checksum))
{
    FileChecksum checksum;
    TRY(file_checksum(world, path, SEAL_BYTES, &checksum));
    return world_agree(world, world->rank == 0 ? act(path, checksum) : OK);
}

Status seal_write(World *world, const char *path)
{
    return with_checksum(world, path, stamp);
}

Status seal_check(World *world, const char *path)
{
    return with_checksum(world, path, compare);
}
