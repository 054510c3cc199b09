#include "io/bodies/gadget_part.h"

#include "io/byte_order.h"
#include "nbody/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MARKER = 4, LABEL_RECORD = 8, HEADER_RECORD = 256 };

/* Offsets within the header. */
enum {
    AT_MASSES = 24,
    AT_TIME = 72,
    AT_REDSHIFT = 80,
    AT_TOTALS = 96,
    AT_FILES = 124,
    AT_BOX = 128,
    AT_OMEGA_MATTER = 136,
    AT_OMEGA_LAMBDA = 144,
    AT_HUBBLE = 152,
    AT_IC_INFO = 200,
    AT_LPT_SCALING = 204
};

static const struct {
    const char *label;
    const char *name;
} BLOCK_NAMES[BLOCKS] = {
    {"POS ", "positions"}, {"VEL ", "velocities"}, {"ID  ", "ids"}, {"MASS", "masses"}};

static const char GADGET_4[] = "has GADGET-4's own header, or another that is not 256 bytes long; "
                               "have GADGET-4 write it with GADGET2_HEADER";

typedef struct {
    FILE *stream;
    int64_t bytes;
    int64_t offset;
    GadgetPart *part;
} Scanner;

/* The length of the first record, if the file opens as one of GADGET's does; else 0. */
static int64_t opening_record(const unsigned char *head, size_t bytes, bool big_endian)
{
    uint64_t length = bytes >= MARKER ? decode_integer(head, MARKER, big_endian) : 0;
    bool labelled = length == LABEL_RECORD && bytes >= 8 && memcmp(head + MARKER, "HEAD", 4) == 0;
    bool framed = length >= 64 && MARKER + length + MARKER <= bytes &&
                  decode_integer(head + MARKER + length, MARKER, big_endian) == length;
    return length == HEADER_RECORD || labelled || framed ? (int64_t)length : 0;
}

bool gadget_part_recognise(const unsigned char *head, size_t bytes)
{
    return opening_record(head, bytes, false) || opening_record(head, bytes, true);
}

static Status read_at(const Scanner *scanner, int64_t offset, void *data, int64_t bytes,
                      const char *what)
{
    if (offset + bytes > scanner->bytes) {
        return bad_input("is truncated: it ends at byte %" PRId64
                         ", but its %s reach byte %" PRId64,
                         scanner->bytes, what, offset + bytes);
    }
    if (fseeko(scanner->stream, offset, SEEK_SET) != 0 ||
        fread(data, 1, (size_t)bytes, scanner->stream) != (size_t)bytes) {
        return failure("cannot read byte %" PRId64, offset);
    }
    return OK;
}

static Status read_marker(const Scanner *scanner, int64_t offset, const char *what, int64_t *length)
{
    unsigned char marker[MARKER];
    TRY(read_at(scanner, offset, marker, MARKER, what));
    *length = (int64_t)decode_integer(marker, MARKER, scanner->part->big_endian);
    return OK;
}

/* Moves past the record that starts here, having read it into `data` unless that is NULL. Markers
 * hold lengths modulo 2^32. */
static Status pass_record(Scanner *scanner, int64_t length, const char *what, void *data)
{
    int64_t opening;
    int64_t closing;
    TRY(read_marker(scanner, scanner->offset, what, &opening));
    TRY(read_marker(scanner, scanner->offset + MARKER + length, what, &closing));
    if (opening != (length & UINT32_MAX) || closing != opening) {
        return bad_input("byte %" PRId64
                         ": the record of its %s is damaged: it is marked as %" PRId64
                         " and %" PRId64 " bytes long, not %" PRId64,
                         scanner->offset, what, opening, closing, length);
    }
    if (data) {
        TRY(read_at(scanner, scanner->offset + MARKER, data, length, what));
    }
    scanner->offset += MARKER + length + MARKER;
    return OK;
}

Status gadget_unfinished_ics(void)
{
    return bad_input("holds second-order initial conditions that only GADGET can finish; give a "
                     "snapshot that it wrote from them");
}

static Status decode_header(const unsigned char *bytes, GadgetPart *part)
{
    bool big = part->big_endian;
    BodyHeader *header = &part->set.header;
    double held[BODY_TYPES];
    double totals[BODY_TYPES];
    for (size_t type = 0; type < BODY_TYPES; type++) {
        header->of_type[type] = (int64_t)decode_integer(bytes + 4 * type, 4, big);
        held[type] = (double)header->of_type[type];
        totals[type] = (double)decode_integer(bytes + AT_TOTALS + 4 * type, 4, big);
        part->mass_table[type] = decode_real(bytes + AT_MASSES + 8 * type, 8, big);
    }
    file_set_note_totals(held, totals, BODY_TYPES, &part->set);
    header->units = UNITS_GADGET;
    header->time = decode_real(bytes + AT_TIME, 8, big);
    header->redshift = decode_real(bytes + AT_REDSHIFT, 8, big);
    header->box = decode_real(bytes + AT_BOX, 8, big);
    header->cosmology = cosmology_as_stated(decode_real(bytes + AT_OMEGA_MATTER, 8, big),
                                            decode_real(bytes + AT_OMEGA_LAMBDA, 8, big),
                                            decode_real(bytes + AT_HUBBLE, 8, big));
    header->background.omega_radiation = cosmology_implied_radiation(header->cosmology);
    part->set.files = (int32_t)decode_integer(bytes + AT_FILES, 4, big);
    if (!isfinite(header->time) || !isfinite(header->redshift) || !isfinite(header->box)) {
        return bad_input("the header's time, redshift or box size is not finite");
    }
    /* Older codes leave junk here, so one field is not enough. */
    bool is_unfinished = decode_integer(bytes + AT_IC_INFO, 4, big) == UNFINISHED_ICS &&
                         isnormal((float)decode_real(bytes + AT_LPT_SCALING, 4, big)) &&
                         header->redshift > 0;
    return is_unfinished ? gadget_unfinished_ics() : OK;
}

static Status scan_header(Scanner *scanner)
{
    GadgetPart *part = scanner->part;
    unsigned char head[2 * HEADER_RECORD];
    size_t got = fread(head, 1, sizeof head, scanner->stream);
    if (!gadget_part_recognise(head, got)) {
        return bad_input("is not a GADGET binary file");
    }
    part->big_endian = !opening_record(head, got, false);
    part->format = opening_record(head, got, part->big_endian) == LABEL_RECORD ? 2 : 1;
    if (part->format == 2) {
        TRY(pass_record(scanner, LABEL_RECORD, "header fields", NULL));
    }
    int64_t length;
    TRY(read_marker(scanner, scanner->offset, "header fields", &length));
    if (length != HEADER_RECORD) {
        return bad_input("%s", GADGET_4);
    }
    TRY(pass_record(scanner, HEADER_RECORD, "header fields", head));
    return decode_header(head, part);
}

static int64_t numbers_in(const GadgetPart *part, Block block)
{
    int64_t bodies = 0;
    for (int type = 0; type < BODY_TYPES; type++) {
        bodies +=
            block != BLOCK_MASS || part->mass_table[type] == 0 ? part->set.header.of_type[type] : 0;
    }
    return block == BLOCK_POSITION || block == BLOCK_VELOCITY ? 3 * bodies : bodies;
}

static Status scan_block(Scanner *scanner, Block block)
{
    GadgetPart *part = scanner->part;
    const char *name = BLOCK_NAMES[block].name;
    int64_t numbers = numbers_in(part, block);
    int64_t length;
    TRY(read_marker(scanner, scanner->offset, name, &length));
    int width = length == (4 * numbers & UINT32_MAX) ? 4 : 8;
    if (length != (width * numbers & UINT32_MAX)) {
        return bad_input("byte %" PRId64 ": the %s take %" PRId64 " bytes, but the header's counts "
                         "call for %" PRId64 " numbers of 4 or 8 bytes",
                         scanner->offset, name, length, numbers);
    }
    part->width[block] = width;
    part->offset[block] = scanner->offset + MARKER;
    return pass_record(scanner, width * numbers, name, NULL);
}

static bool lacks(const GadgetPart *part, Block block)
{
    return !part->width[block] && numbers_in(part, block) > 0;
}

static Block first_lacking(const GadgetPart *part)
{
    Block block = BLOCK_POSITION;
    while (block < BLOCKS && !lacks(part, block)) {
        block++;
    }
    return block;
}

/* Whether the record has a number for each body, and most of the first ones are small integers.
 * Read as floats, those would be zero or subnormal. */
static bool holds_small_integers(Scanner *scanner)
{
    enum { SAMPLE = 512 };
    GadgetPart part = *scanner->part;
    Scanner trial = {scanner->stream, scanner->bytes, scanner->offset, &part};
    int64_t count = size_min(SAMPLE, numbers_in(&part, BLOCK_ID));
    uint64_t numbers[SAMPLE];
    Status status = scan_block(&trial, BLOCK_ID);
    status = status ? status : gadget_part_read(trial.stream, &part, BLOCK_ID, 0, count, numbers);
    uint64_t least_normal = (uint64_t)1 << (part.width[BLOCK_ID] == 4 ? 23 : 52);
    int64_t small = 0;
    for (int64_t i = 0; !status && i < count; i++) {
        small += numbers[i] < least_normal;
    }
    status_free(status);
    scanner->offset = trial.offset;
    return 2 * small > count;
}

/* GIZMO's snapshots have each body's child id and generation between the ids and the masses. Format
 * 1 has no names to show that. */
static void pass_gizmos_ids(Scanner *scanner)
{
    Scanner ahead = *scanner;
    bool has_child_ids = holds_small_integers(&ahead);
    if (has_child_ids && holds_small_integers(&ahead) && ahead.offset < ahead.bytes) {
        scanner->offset = ahead.offset;
    }
}

static Status scan_next(Scanner *scanner)
{
    Block block = first_lacking(scanner->part);
    if (scanner->part->format == 2) {
        char label[LABEL_RECORD];
        TRY(pass_record(scanner, LABEL_RECORD, "block names", label));
        for (block = 0; block < BLOCKS && memcmp(label, BLOCK_NAMES[block].label, 4) != 0;) {
            block++;
        }
    } else if (block == BLOCK_MASS) {
        pass_gizmos_ids(scanner);
    }
    if (block < BLOCKS && lacks(scanner->part, block)) {
        return scan_block(scanner, block);
    }
    int64_t length;
    TRY(read_marker(scanner, scanner->offset, "further blocks", &length));
    return pass_record(scanner, length, "further blocks", NULL);
}

static Status scan(Scanner *scanner)
{
    TRY(scan_header(scanner));
    const GadgetPart *part = scanner->part;
    /* In a file of over 4 GiB the length of an unknown block is in doubt, so stop when possible. */
    while (scanner->offset < scanner->bytes &&
           (first_lacking(part) < BLOCKS || scanner->bytes <= UINT32_MAX)) {
        TRY(scan_next(scanner));
    }
    for (Block block = 0; block < BLOCKS; block++) {
        if (lacks(part, block) && (block != BLOCK_ID || part->format == 1)) {
            return bad_input("is truncated: it ends at byte %" PRId64 " without its %s",
                             scanner->bytes, BLOCK_NAMES[block].name);
        }
    }
    return OK;
}

Status gadget_part_scan(const char *path, const BodyReading *reading, void *part)
{
    (void)reading;
    Scanner scanner = {.part = part};
    TRY(path_open_input(path, &scanner.stream, &scanner.bytes));
    Status status = scan(&scanner);
    fclose(scanner.stream);
    return status;
}

Status gadget_part_read(FILE *stream, const GadgetPart *part, Block block, int64_t first,
                        int64_t count, void *numbers)
{
    int width = part->width[block];
    if (fseeko(stream, part->offset[block] + first * width, SEEK_SET) != 0 ||
        fread(numbers, (size_t)width, (size_t)count, stream) != (size_t)count) {
        return failure("cannot read its %s", BLOCK_NAMES[block].name);
    }
    /* Widens in place, so it starts from the end. */
    for (int64_t i = count - 1; i >= 0; i--) {
        const unsigned char *raw = (const unsigned char *)numbers + i * width;
        if (block == BLOCK_ID) {
            ((uint64_t *)numbers)[i] = decode_integer(raw, width, part->big_endian);
        } else {
            ((double *)numbers)[i] = decode_real(raw, width, part->big_endian);
        }
    }
    return OK;
}
