#include "io/archive.h"

#include "io/text/gzip.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>
#include <zlib.h>

enum { PIECE_BYTES = 1 << 16 };

bool archive_recognise(const unsigned char *head, size_t bytes)
{
    return bytes >= 4 && memcmp(head, "PK\3\4", 4) == 0;
}

static Status refuse(const char *what, zip_error_t *error)
{
    return bad_input("%s: %s", what, zip_error_strerror(error));
}

Status archive_open(const char *path, Archive **archive)
{
    int code = 0;
    *archive = zip_open(path, ZIP_RDONLY, &code);
    if (*archive) {
        return OK;
    }
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    Status status = refuse("is truncated or damaged, as its zip directory cannot be read", &error);
    zip_error_fini(&error);
    return status;
}

void archive_close(Archive *archive)
{
    zip_discard(archive);
}

bool archive_has(Archive *archive, const char *name)
{
    return zip_name_locate(archive, name, 0) >= 0;
}

static Status check_claim(const zip_stat_t *stat, int64_t archive_bytes)
{
    if (stat->comp_method != ZIP_CM_STORE && stat->comp_method != ZIP_CM_DEFLATE) {
        return bad_input("is packed by zip's method %d; slabwise reads stored and deflated members",
                         stat->comp_method);
    }
    uint64_t gain = stat->comp_method == ZIP_CM_STORE ? 1 : GZIP_MOST_GAIN;
    if (stat->comp_size > (uint64_t)archive_bytes || stat->size > gain * stat->comp_size) {
        return bad_input("is damaged: it claims %" PRIu64 " bytes, packed into %" PRIu64
                         " of the archive's %" PRId64,
                         stat->size, stat->comp_size, archive_bytes);
    }
    return OK;
}

static Status restart(Member *member)
{
    if (member->stream) {
        zip_fclose(member->stream);
    }
    member->offset = 0;
    member->stream = zip_fopen(member->archive, member->name, 0);
    return member->stream ? OK : refuse("cannot be unpacked", zip_get_error(member->archive));
}

Status member_open(Archive *archive, int64_t archive_bytes, const char *name, Member *member)
{
    *member = (Member){.archive = archive, .name = name};
    zip_stat_t stat;
    if (zip_stat(archive, name, 0, &stat) != 0) {
        return bad_input("is missing from the archive");
    }
    TRY(check_claim(&stat, archive_bytes));
    member->bytes = (int64_t)stat.size;
    member->crc = stat.crc;
    member->is_deflated = stat.comp_method == ZIP_CM_DEFLATE;
    return restart(member);
}

static Status refuse_damage(const Member *member)
{
    return refuse("is damaged", zip_file_get_error(member->stream));
}

static Status read_next(Member *member, int64_t bytes, void *data)
{
    int64_t got = zip_fread(member->stream, data, (uint64_t)bytes);
    if (got < 0) {
        return refuse_damage(member);
    }
    member->offset += got;
    return got == bytes ? OK
                        : bad_input("is damaged: it ends after %" PRId64 " of %" PRId64 " bytes",
                                    member->offset, member->bytes);
}

static Status unpack_up_to(Member *member, int64_t offset)
{
    TRY(offset < member->offset ? restart(member) : OK);
    char skipped[PIECE_BYTES];
    while (member->offset < offset) {
        TRY(read_next(member, size_min(offset - member->offset, PIECE_BYTES), skipped));
    }
    return OK;
}

static Status seek(Member *member, int64_t offset)
{
    member->offset = offset;
    return zip_fseek(member->stream, offset, SEEK_SET) == 0 ? OK : refuse_damage(member);
}

Status member_read(void *member, Range bytes, void *data)
{
    Member *it = member;
    if (bytes.first != it->offset) {
        TRY(it->is_deflated ? unpack_up_to(it, bytes.first) : seek(it, bytes.first));
    }
    return read_next(it, bytes.count, data);
}

static Status find_crc(Member *member, Range part, uLong *crc)
{
    unsigned char piece[PIECE_BYTES];
    for (int64_t at = part.first; at < range_end(part); at += PIECE_BYTES) {
        int64_t count = size_min(range_end(part) - at, PIECE_BYTES);
        TRY(member_read(member, (Range){at, count}, piece));
        *crc = crc32(*crc, piece, (uInt)count);
    }
    return OK;
}

Status member_verify_stored(World *world, Member *member)
{
    Range whole = {0, member->bytes};
    uLong own = 0;
    uLong *parts;
    TRY(world_agree(world, find_crc(member, range_part(whole, world->size, world->rank), &own)));
    TRY(world_all_gather(world, &own, sizeof own, &parts));
    uLong crc = 0;
    for (int rank = 0; rank < world->size; rank++) {
        crc = crc32_combine(crc, parts[rank], range_part(whole, world->size, rank).count);
    }
    free(parts);
    return crc == member->crc ? OK : bad_input("is damaged: CRC error");
}

/* libzip compares the CRC when a read finds the end. */
static Status verify_deflated(Member *member)
{
    char beyond;
    TRY(unpack_up_to(member, member->bytes));
    int64_t got = zip_fread(member->stream, &beyond, 1);
    return got == 0 ? OK
           : got < 0
               ? refuse_damage(member)
               : bad_input("is damaged: it has more than its %" PRId64 " bytes", member->bytes);
}

Status member_close(Member *member, bool verifies, Status status)
{
    if (!member->stream) {
        return status;
    }
    if (member->is_deflated && (verifies || status)) {
        status = status_first(status_at(verify_deflated(member), "%s", member->name), status);
    }
    zip_fclose(member->stream);
    return status;
}
