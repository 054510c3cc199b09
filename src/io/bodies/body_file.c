#include "io/bodies/body_file.h"

#include "io/bodies/file_set.h"
#include "io/text/gzip.h"

enum { HEAD_BYTES = 512 };

static const BodyFormat *const FORMATS[] = {&GADGET_HDF5_FORMAT, &SNAPSHOT_FORMAT,
                                            &CHECKPOINT_FORMAT,  &GADGET_FORMAT,
                                            &TIPSY_FORMAT,       &TEXT_FORMAT};

/* Every rank must be able to open the file, but rank 0 decides its format. */
static Status recognise(const World *world, const char *name, Path path, int *format)
{
    TRY(file_set_find_first(name, path));
    unsigned char head[HEAD_BYTES];
    size_t got = sizeof head;
    TRY(path_read_head(path, head, &got));
    for (*format = 0; *format < COUNT_OF(FORMATS); ++*format) {
        const BodyFormat *it = FORMATS[*format];
        if (world->rank > 0 || (it->recognise(head, got) && (!it->confirm || it->confirm(path)))) {
            return OK;
        }
    }
    return bad_input(
        "%s: %s; slabwise reads text, GADGET binary 1 and 2, GADGET-style HDF5, Tipsy, "
        "and its own checkpoints",
        path,
        gzip_recognise(head, got) ? "is gzipped, so unpack it"
                                  : "unknown format, with bytes that are not text");
}

static void keep_types(const BodyReading *reading, BodyHeader *header)
{
    for (int type = 0; type < BODY_TYPES; type++) {
        if (!body_reading_takes(reading, type)) {
            header->count -= header->of_type[type];
            header->of_type[type] = 0;
        }
    }
}

/* Only the types that have bodies count. */
static void resolve_softening(BodyHeader *header, Caveats *caveats)
{
    double least = INFINITY;
    double most = 0;
    for (int type = 0; type < BODY_TYPES; type++) {
        double *length = &header->softening_of_type[type];
        bool is_length = *length >= 0 && isfinite(*length);
        if (header->of_type[type] > 0) {
            caveats->softening_varies |= !is_length;
            least = fmin(least, *length);
            most = fmax(most, *length);
        }
        *length = header->of_type[type] > 0 && is_length ? *length : 0;
    }
    header->softening = caveats->softening_varies ? NAN : least;
    header->softens_by_type = header->softening < most;
}

Status body_file_open(World *world, const char *path, const BodyReading *reading, BodyFile *file)
{
    *file = (BodyFile){.reading = *reading, .header = body_header_blank(), .scales = UNSCALED};
    int format = 0;
    TRY(world_agree(world, recognise(world, path, file->path, &format)));
    TRY(world_broadcast(world, &format, sizeof format, 0));
    file->format = FORMATS[format];
    TRY(world_agree(world, file->format->open(world, file)));
    file->stored = file->header;
    keep_types(reading, &file->header);
    if (file->header.count == 0) {
        return world_agree(world, bad_input("%s: holds no bodies%s", file->path,
                                            reading->types ? " of these --types" : ""));
    }
    if (file->header.softens_by_type) {
        resolve_softening(&file->header, &file->caveats);
    }
    return OK;
}

void body_file_close(BodyFile *file)
{
    if (file->format && file->format->close) {
        file->format->close(file);
    }
    file->format = NULL;
}

/* The format counts the bodies of all types. */
static Status read_kept_types(const BodyFile *file, Bodies *bodies)
{
    BodyFile whole = *file;
    whole.header = file->stored;
    for (int type = 0; type < BODY_TYPES; type++) {
        Range kept = body_header_type_range(&file->header, type);
        Range wanted = range_overlap(kept, bodies->range);
        if (wanted.count > 0) {
            int64_t at = wanted.first - bodies->range.first;
            wanted.first += body_header_type_range(&whole.header, type).first - kept.first;
            Bodies part = {wanted, bodies->position + 3 * at, bodies->velocity + 3 * at,
                           .mass = bodies->mass + at, .id = bodies->id + at};
            TRY(file->format->read(&whole, &part));
            bodies->lacks_ids |= part.lacks_ids;
        }
    }
    return OK;
}

Status body_file_read_alone(const BodyFile *file, Bodies *bodies)
{
    if (bodies->range.count > 0) {
        TRY((file->reading.types ? read_kept_types : file->format->read)(file, bodies));
    }
    for (int64_t i = 0; i < bodies->range.count; i++) {
        bodies->mass[i] *= file->scales.mass;
        for (int axis = 0; axis < 3; axis++) {
            double *x = &bodies->position[3 * i + axis];
            *x *= file->scales.length;
            if (file->seam[axis] > 0 && *x > file->seam[axis]) {
                *x -= file->header.box;
            }
            bodies->velocity[3 * i + axis] *= file->scales.velocity;
        }
        TRY(status_at(bodies_check_one(bodies, i), "%s", file->path));
    }
    return OK;
}

Status body_file_read(World *world, const BodyFile *file, Bodies *bodies)
{
    TRY(world_agree(world, body_file_read_alone(file, bodies)));
    int64_t lacks_ids = bodies->lacks_ids;
    TRY(world_reduce(world, &lacks_ids, 1, REDUCE_MAX));
    if (lacks_ids) {
        bodies_number(bodies);
    }
    return OK;
}

void body_file_rescale(BodyFile *file, Scales scales)
{
    file->scales.length *= scales.length;
    file->scales.velocity *= scales.velocity;
    file->scales.mass *= scales.mass;
    body_header_scale_lengths(&file->header, scales.length);
}
