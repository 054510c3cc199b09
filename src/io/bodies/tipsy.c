/* Bodies in Tipsy's format: a header, then records of floats for gas, dark matter and stars. Each
 * record opens with the mass, the position and the velocity. There are no units, and no ids but
 * Bonsai's: its version 2 has one of 64 bits in place of the softening and the potential. */
#include "io/bodies/body_file.h"
#include "io/byte_order.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The header is the time, as a double, and then these 32-bit integers. Compilers and XDR pad it,
 * and Bonsai has its version there. */
enum { TOTAL, DIMENSIONS, FIRST_FAMILY, VERSION = 5, SHORT_HEADER = 28, PADDED_HEADER = 32 };

enum { WORD = 4, LONGEST_RECORD = 12 * WORD, RECORDS_AT_ONCE = 1024 };

static const struct {
    int type;
    int words;
    int softening; /* its word */
} FAMILIES[] = {{0, 12, 9}, {1, 9, 7}, {4, 11, 9}};

typedef struct {
    bool big_endian;
    bool has_ids;
    int64_t offset[COUNT_OF(FAMILIES)];
} Layout;

static int64_t header_integer(const unsigned char *head, int which, bool big_endian)
{
    return (int64_t)decode_integer(head + sizeof(double) + (size_t)which * WORD, WORD, big_endian);
}

static bool is_header(const unsigned char *head, bool big_endian)
{
    int64_t sum = 0;
    for (int f = 0; f < COUNT_OF(FAMILIES); f++) {
        sum += header_integer(head, FIRST_FAMILY + f, big_endian);
    }
    return header_integer(head, DIMENSIONS, big_endian) == 3 &&
           header_integer(head, TOTAL, big_endian) == sum;
}

static bool recognise(const unsigned char *head, size_t bytes)
{
    return bytes >= SHORT_HEADER && (is_header(head, true) || is_header(head, false));
}

static Status lay_out(const unsigned char *head, int64_t bytes, BodyHeader *header, Layout *layout)
{
    layout->big_endian = is_header(head, true);
    header->time = decode_real(head, sizeof(double), layout->big_endian);
    int64_t records = 0;
    for (int f = 0; f < COUNT_OF(FAMILIES); f++) {
        int64_t count = header_integer(head, FIRST_FAMILY + f, layout->big_endian);
        header->of_type[FAMILIES[f].type] = count;
        header->count += count;
        layout->offset[f] = records;
        records += count * FAMILIES[f].words * WORD;
    }
    int64_t start = bytes - records;
    if (start != SHORT_HEADER && start != PADDED_HEADER) {
        return bad_input("%s: it has %" PRId64 " bytes, and Tipsy's header and %" PRId64
                         " records of floats take %" PRId64,
                         start < PADDED_HEADER ? "is truncated" : "holds doubles, or is damaged",
                         bytes, header->count, PADDED_HEADER + records);
    }
    for (int f = 0; f < COUNT_OF(FAMILIES); f++) {
        layout->offset[f] += start;
    }
    layout->has_ids = start == PADDED_HEADER && header->of_type[0] == 0 &&
                      header_integer(head, VERSION, layout->big_endian) == 2;
    return isfinite(header->time) ? OK : bad_input("the header's time is not finite");
}

static Status read_header(BodyFile *file)
{
    TRY(host_allocate(1, sizeof(Layout), &file->state));
    FILE *stream;
    int64_t bytes;
    unsigned char head[PADDED_HEADER] = {0};
    TRY(path_open_input(file->path, &stream, &bytes));
    size_t got = fread(head, 1, sizeof head, stream);
    fclose(stream);
    return status_at(recognise(head, got) ? lay_out(head, bytes, &file->header, file->state)
                                          : failure("cannot read its header"),
                     "%s", file->path);
}

typedef struct {
    const unsigned char *bytes;
    const Layout *layout;
    int family;
    int64_t index;
} Record;

static double record_word(Record record, int word)
{
    return decode_real(record.bytes + (size_t)word * WORD, WORD, record.layout->big_endian);
}

typedef void RecordVisit(void *context, Record record);

static Status visit_family(const BodyFile *file, FILE *stream, int family, Range wanted,
                           RecordVisit *visit, void *context)
{
    const Layout *layout = file->state;
    Range all = body_header_type_range(&file->header, FAMILIES[family].type);
    Range left = range_overlap(all, wanted);
    int64_t width = (int64_t)FAMILIES[family].words * WORD;
    unsigned char bytes[RECORDS_AT_ONCE * LONGEST_RECORD];
    for (int64_t first = left.first; first < range_end(left); first += RECORDS_AT_ONCE) {
        int64_t count = size_min(RECORDS_AT_ONCE, range_end(left) - first);
        int64_t offset = layout->offset[family] + (first - all.first) * width;
        if (fseeko(stream, offset, SEEK_SET) != 0 ||
            fread(bytes, (size_t)width, (size_t)count, stream) != (size_t)count) {
            return failure("%s: cannot read byte %" PRId64, file->path, offset);
        }
        for (int64_t i = 0; i < count; i++) {
            visit(context, (Record){bytes + i * width, layout, family, first + i});
        }
    }
    return OK;
}

static Status visit_records(const BodyFile *file, Range wanted, RecordVisit *visit, void *context)
{
    FILE *stream;
    int64_t bytes;
    TRY(path_open_input(file->path, &stream, &bytes));
    Status status = OK;
    for (int f = 0; !status && f < COUNT_OF(FAMILIES); f++) {
        status = visit_family(file, stream, f, wanted, visit, context);
    }
    fclose(stream);
    return status;
}

/* Of each family: the most, and the least with its sign turned. Junk counts as infinite. */
typedef double Extremes[COUNT_OF(FAMILIES)][2];

static void note_softening(void *context, Record record)
{
    double *extremes = (*(Extremes *)context)[record.family];
    double length = record_word(record, FAMILIES[record.family].softening);
    extremes[0] = fmax(extremes[0], length >= 0 ? length : INFINITY);
    extremes[1] = fmax(extremes[1], -length);
}

/* Each body has a length of its own. They count only if those of each family agree. */
static Status find_softening(World *world, BodyFile *file)
{
    BodyHeader *header = &file->header;
    Extremes extremes = {{0, -INFINITY}, {0, -INFINITY}, {0, -INFINITY}};
    Range share = range_part((Range){0, header->count}, world->size, world->rank);
    TRY(world_agree(world, visit_records(file, share, note_softening, &extremes)));
    TRY(world_max_real(world, extremes[0], 2 * COUNT_OF(FAMILIES)));

    header->softens_by_type = true;
    for (int f = 0; f < COUNT_OF(FAMILIES); f++) {
        double most = extremes[f][0];
        header->softening_of_type[FAMILIES[f].type] = most == -extremes[f][1] ? most : NAN;
    }
    return OK;
}

static Status open_tipsy(World *world, BodyFile *file)
{
    file->format_name = "tipsy";
    TRY(world_agree(world, read_header(file)));
    const Layout *layout = file->state;
    return layout->has_ids ? OK : find_softening(world, file);
}

static void take_body(void *context, Record record)
{
    Bodies *bodies = context;
    int64_t i = record.index - bodies->range.first;
    bodies->mass[i] = record_word(record, 0);
    for (int axis = 0; axis < 3; axis++) {
        bodies->position[3 * i + axis] = record_word(record, 1 + axis);
        bodies->velocity[3 * i + axis] = record_word(record, 4 + axis);
    }
    if (record.layout->has_ids) {
        const unsigned char *id = record.bytes + (size_t)FAMILIES[record.family].softening * WORD;
        bodies->id[i] = decode_integer(id, 2 * WORD, record.layout->big_endian);
    }
}

static Status read_tipsy(const BodyFile *file, Bodies *bodies)
{
    const Layout *layout = file->state;
    bodies->lacks_ids = !layout->has_ids;
    return visit_records(file, bodies->range, take_body, bodies);
}

static void close_tipsy(BodyFile *file)
{
    free(file->state);
}

const BodyFormat TIPSY_FORMAT = {recognise, open_tipsy, read_tipsy, close_tipsy, NULL};
