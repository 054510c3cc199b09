#include "io/body_file.h"

#include "base/statistics.h"
#include "comm/exact.h"

enum { HEAD_BYTES = 512, PIECE_BODIES = 1 << 20, RADIUS_SAMPLE = 31 };

static const BodyFormat *const FORMATS[] = {&SNAPSHOT_FORMAT, &CHECKPOINT_FORMAT, &GADGET_FORMAT,
                                            &TEXT_FORMAT};

/* A set of files may be named by its stem. */
static Status find_first_file(const char *path, Path first)
{
    TRY(path_format(first, "%s.0", path));
    return !path_exists(path) && path_exists(first) ? OK : path_format(first, "%s", path);
}

static Status recognise(const char *path, BodyFile *file)
{
    TRY(find_first_file(path, file->path));
    unsigned char head[HEAD_BYTES];
    size_t got = sizeof head;
    TRY(path_read_head(file->path, head, &got));
    for (int f = 0; f < COUNT_OF(FORMATS); f++) {
        if (FORMATS[f]->recognise(head, got)) {
            file->format = FORMATS[f];
            return OK;
        }
    }
    return bad_input("%s: unknown format; slabwise reads text, GADGET binary 1 and 2, and its own "
                     "snapshots and checkpoints",
                     file->path);
}

Status body_file_open(World *world, const char *path, BodyFile *file)
{
    *file = (BodyFile){.header = body_header_blank()};
    TRY(world_agree(world, recognise(path, file)));
    TRY(world_agree(world, file->format->open(world, file)));
    if (file->header.count == 0) {
        return world_agree(world, bad_input("%s: holds no bodies", file->path));
    }
    return OK;
}

void body_file_close(BodyFile *file)
{
    if (file->format) {
        file->format->close(file);
    }
    file->format = NULL;
}

static Status read_checked(const BodyFile *file, Bodies *bodies)
{
    if (bodies->range.count > 0) {
        TRY(file->format->read(file, bodies));
    }
    for (int64_t i = 0; i < bodies->range.count; i++) {
        TRY(status_at(bodies_check_one(bodies, i), "%s", file->path));
    }
    return OK;
}

Status body_file_read(World *world, const BodyFile *file, Bodies *bodies)
{
    TRY(world_agree(world, read_checked(file, bodies)));
    int64_t lacks_ids = bodies->lacks_ids;
    TRY(world_reduce(world, &lacks_ids, 1, REDUCE_MAX));
    if (lacks_ids) {
        bodies_number(bodies);
    }
    return OK;
}

Status body_file_weigh(World *world, const BodyFile *file, double *mass)
{
    Range share = range_part((Range){0, file->header.count}, world->size, world->rank);
    ExactSum sum = {0};
    Bodies piece;
    Status status = bodies_allocate((Range){0, size_min(share.count, PIECE_BODIES)}, &piece);
    for (int64_t first = share.first; !status && first < range_end(share); first += PIECE_BODIES) {
        piece.range = range_overlap(share, (Range){first, PIECE_BODIES});
        status = read_checked(file, &piece);
        for (int64_t i = 0; !status && i < piece.range.count; i++) {
            exact_sum_add(&sum, piece.mass[i]);
        }
    }
    bodies_free(&piece);
    TRY(world_agree(world, status));
    return exact_totals(world, &sum, 1, mass);
}

static double median(double values[RADIUS_SAMPLE])
{
    statistics_sort(values, RADIUS_SAMPLE);
    return values[RADIUS_SAMPLE / 2];
}

Status body_file_radius(const BodyFile *file, double *radius)
{
    double sample[3][RADIUS_SAMPLE];
    Bodies one;
    Status status = bodies_allocate((Range){0, 1}, &one);
    for (int k = 0; !status && k < RADIUS_SAMPLE; k++) {
        one.range.first = k * file->header.count / RADIUS_SAMPLE;
        status = read_checked(file, &one);
        for (int axis = 0; axis < 3; axis++) {
            sample[axis][k] = one.position[axis];
        }
    }
    bodies_free(&one);
    TRY(status);

    double distances[RADIUS_SAMPLE] = {0};
    for (int axis = 0; axis < 3; axis++) {
        double sorted[RADIUS_SAMPLE];
        double middle = median(memcpy(sorted, sample[axis], sizeof sorted));
        for (int k = 0; k < RADIUS_SAMPLE; k++) {
            distances[k] = hypot(distances[k], sample[axis][k] - middle);
        }
    }
    *radius = median(distances);
    return OK;
}
