/* Reads the members of a zip archive, stored or deflated, through libzip. */
#pragma once

#include "comm/world.h"

typedef struct zip Archive;

bool archive_recognise(const unsigned char *head, size_t bytes);

Status archive_open(const char *path, Archive **archive);

/* It may be NULL. */
void archive_close(Archive *archive);

bool archive_has(Archive *archive, const char *name);

typedef struct {
    Archive *archive;
    const char *name;
    struct zip_file *stream;
    int64_t offset; /* of the stream */
    int64_t bytes;  /* unpacked */
    uint32_t crc;
    bool is_deflated;
} Member;

/* Refuses a member that claims more bytes than an archive of this size can hold. `name` must last.
 * Call member_close afterwards, also if this fails. */
Status member_open(Archive *archive, int64_t archive_bytes, const char *name, Member *member);

/* `member` is a Member. If it is deflated, all before these bytes is unpacked too, and going
 * backwards starts again from its beginning. */
Status member_read(void *member, Range bytes, void *data);

/* Collective. Checks the CRC of a stored member, of which each rank reads a part. */
Status member_verify_stored(World *world, Member *member);

/* Returns `status`. With `verifies`, or after a failure, a deflated member is first unpacked to its
 * end to check its CRC, and any damage is returned instead. */
Status member_close(Member *member, bool verifies, Status status);
