/* Bodies in GADGET's binary formats, in one file or a set `name.0`, `name.1` and so on.
 *
 * Bodies are ordered by type, then by file. The totals in the headers are often wrong, so only
 * each file's own counts are used. */
#include "io/body_file.h"
#include "io/gadget_part.h"
#include "io/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_LIMIT = 1 << 20 };

typedef struct {
    GadgetPart *parts;
    int64_t count;
    int64_t capacity;
} Set;

static bool ends_in_zero(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && strcmp(dot, ".0") == 0;
}

static Status part_path(const BodyFile *file, int64_t index, Path path)
{
    if (index == 0) {
        return path_format(path, "%s", file->path);
    }
    return path_format(path, "%.*s%" PRId64, (int)strlen(file->path) - 1, file->path, index);
}

static Status scan_set(const BodyFile *file, Set *set)
{
    GadgetPart first;
    TRY(gadget_part_scan(file->path, &first));
    if (first.files < 0 || first.files > FILE_LIMIT) {
        return bad_input("%s: the header claims a set of %" PRId64 " files", file->path,
                         first.files);
    }
    if (first.files > 1 && !ends_in_zero(file->path)) {
        return bad_input("%s: is one of a set of %" PRId64 " files; name the set by its first "
                         "file, which ends in .0, or by its stem",
                         file->path, first.files);
    }
    /* A header that gives no number leaves it to the files that are there. */
    bool open_ended = first.files == 0 && ends_in_zero(file->path);
    for (int64_t index = 0; index < size_max(first.files, 1) || open_ended; index++) {
        Path path;
        TRY(part_path(file, index, path));
        if (open_ended && (index == FILE_LIMIT || !path_exists(path))) {
            break;
        }
        TRY(RESERVE(set->parts, set->capacity, index + 1));
        TRY(gadget_part_scan(path, &set->parts[set->count++]));
        if (set->parts[index].time != first.time) {
            return bad_input("%s: is of time %g, but %s is of time %g", path,
                             set->parts[index].time, file->path, first.time);
        }
    }
    return OK;
}

static Status open_set(World *world, BodyFile *file)
{
    TRY(world_agree(world, host_allocate(1, sizeof(Set), &file->state)));
    Set *set = file->state;
    TRY(world_agree(world, world->rank == 0 ? scan_set(file, set) : OK));
    TRY(world_broadcast(world, &set->count, sizeof set->count, 0));
    TRY(world_agree(world, RESERVE(set->parts, set->capacity, set->count)));
    TRY(world_broadcast(world, set->parts, set->count * (int64_t)sizeof *set->parts, 0));

    BodyHeader *header = &file->header;
    for (int64_t p = 0; p < set->count; p++) {
        for (int type = 0; type < BODY_TYPES; type++) {
            header->of_type[type] += set->parts[p].of_type[type];
            header->count += set->parts[p].of_type[type];
        }
    }
    header->units = UNITS_GADGET;
    header->time = set->parts[0].time;
    header->redshift = set->parts[0].redshift;
    header->box = set->parts[0].box;
    header->cosmology = set->parts[0].cosmology;
    file->format_name = set->parts[0].format == 1 ? "gadget-1" : "gadget-2";
    return OK;
}

/* Reads `wanted`, which starts `skipped` bodies into the part's bodies of this type. */
static Status read_run(FILE *stream, const GadgetPart *part, int type, int64_t skipped,
                       Range wanted, Bodies *bodies)
{
    int64_t first = skipped;
    int64_t first_mass = skipped;
    for (int earlier = 0; earlier < type; earlier++) {
        first += part->of_type[earlier];
        first_mass += part->mass_table[earlier] == 0 ? part->of_type[earlier] : 0;
    }
    int64_t at = wanted.first - bodies->range.first;
    int64_t count = wanted.count;

    TRY(gadget_part_read(stream, part, BLOCK_POSITION, 3 * first, 3 * count,
                         bodies->position + 3 * at));
    TRY(gadget_part_read(stream, part, BLOCK_VELOCITY, 3 * first, 3 * count,
                         bodies->velocity + 3 * at));
    if (part->width[BLOCK_ID]) {
        TRY(gadget_part_read(stream, part, BLOCK_ID, first, count, bodies->id + at));
    } else {
        bodies->lacks_ids = true;
    }
    if (part->mass_table[type] == 0) {
        return gadget_part_read(stream, part, BLOCK_MASS, first_mass, count, bodies->mass + at);
    }
    for (int64_t i = 0; i < count; i++) {
        bodies->mass[at + i] = part->mass_table[type];
    }
    return OK;
}

static Status read_set(const BodyFile *file, Bodies *bodies)
{
    const Set *set = file->state;
    Range run = {0, 0};
    for (int type = 0; type < BODY_TYPES; type++) {
        for (int64_t p = 0; p < set->count; p++) {
            run = (Range){range_end(run), set->parts[p].of_type[type]};
            Range wanted = range_overlap(run, bodies->range);
            if (wanted.count == 0) {
                continue;
            }
            Path path;
            FILE *stream;
            int64_t bytes;
            TRY(part_path(file, p, path));
            TRY(path_open_input(path, &stream, &bytes));
            Status status =
                read_run(stream, &set->parts[p], type, wanted.first - run.first, wanted, bodies);
            fclose(stream);
            TRY(status_at(status, "%s", path));
        }
    }
    return OK;
}

static void close_set(BodyFile *file)
{
    Set *set = file->state;
    if (set) {
        free(set->parts);
        free(set);
    }
}

const BodyFormat GADGET_FORMAT = {gadget_part_recognise, open_set, read_set, close_set};
