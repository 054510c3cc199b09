#include "io/bodies/file_set.h"

#include "comm/slabs.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_LIMIT = 1 << 20 };

static const char *const FIRST_ENDINGS[] = {".0", ".0.hdf5", ".0.h5"};

typedef struct {
    const SetFormat *format;
    char *parts;
    int64_t count;
    int64_t capacity; /* in bytes */
} Set;

Status file_set_find_first(const char *name, Path first)
{
    for (int e = 0; !path_exists(name) && e < COUNT_OF(FIRST_ENDINGS); e++) {
        TRY(path_format(first, "%s%s", name, FIRST_ENDINGS[e]));
        if (path_exists(first)) {
            return OK;
        }
    }
    return path_format(first, "%s", name);
}

/* The 0 in the name of a set's first file; NULL in any other name. */
static const char *find_zero(const char *path)
{
    for (int e = 0; e < COUNT_OF(FIRST_ENDINGS); e++) {
        if (path_has_extension(path, FIRST_ENDINGS[e])) {
            return path + strlen(path) - strlen(FIRST_ENDINGS[e]) + 1;
        }
    }
    return NULL;
}

static Status part_path(const BodyFile *file, int64_t index, Path path)
{
    const char *zero = find_zero(file->path);
    return zero ? path_format(path, "%.*s%" PRId64 "%s", (int)(zero - file->path), file->path,
                              index, zero + 1)
                : path_format(path, "%s", file->path);
}

static SetPart *part_at(const Set *set, int64_t index)
{
    return (SetPart *)(set->parts + (size_t)index * set->format->part_bytes);
}

static Status scan_part(const Set *set, const char *path, const BodyReading *reading, SetPart *part)
{
    part->header = body_header_blank();
    return status_at(set->format->scan(path, reading, part), "%s", path);
}

static Status scan_first(const BodyFile *file, const Set *set)
{
    TRY(scan_part(set, file->path, &file->reading, part_at(set, 0)));
    int64_t files = part_at(set, 0)->files;
    if (files < 0 || files > FILE_LIMIT) {
        return bad_input("%s: the header claims a set of %" PRId64 " files", file->path, files);
    }
    if (files > 1 && !find_zero(file->path)) {
        return bad_input("%s: is one of a set of %" PRId64 " files; name the set by its first "
                         "file, which ends in .0 or .0.hdf5, or by its stem",
                         file->path, files);
    }
    return OK;
}

/* Its place in the set whose first file has this name, or -1. */
static int64_t index_of(const char *name, const char *first)
{
    const char *zero = find_zero(first);
    size_t stem = (size_t)(zero - first);
    if (strncmp(name, first, stem) != 0 || name[stem] < '1' || name[stem] > '9') {
        return -1;
    }
    char *ending;
    int64_t index = strtoll(name + stem, &ending, 10);
    return index < FILE_LIMIT && strcmp(ending, zero + 1) == 0 ? index : -1;
}

/* Up to the last in the folder, so that scanning them finds any that is missing. */
static Status count_listed(const char *first, int64_t *count)
{
    Path folder;
    TRY(path_beside(first, ".", folder));
    DIR *listing = opendir(folder);
    if (!listing) {
        return path_failure(folder, "list the files of a set");
    }
    *count = 1;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        *count = size_max(*count, index_of(entry->d_name, path_name(first)) + 1);
    }
    closedir(listing);
    return OK;
}

/* Collective. A header that gives no number leaves it to the files that are there. */
static Status count_files(World *world, const BodyFile *file, Set *set)
{
    set->count = size_max(part_at(set, 0)->files, 1);
    if (part_at(set, 0)->files > 0 || !find_zero(file->path)) {
        return OK;
    }
    TRY(world_agree(world, world->rank == 0 ? count_listed(file->path, &set->count) : OK));
    return world_broadcast(world, &set->count, sizeof set->count, 0);
}

static Status scan_later(const BodyFile *file, const Set *set, int64_t index)
{
    Path path;
    TRY(part_path(file, index, path));
    TRY(path_read_head(path, (unsigned char[1]){0}, &(size_t){1}));
    TRY(scan_part(set, path, &file->reading, part_at(set, index)));
    double times[] = {part_at(set, index)->header.time, part_at(set, 0)->header.time};
    return times[0] == times[1] ? OK
                                : bad_input("%s: is of time %g, but %s is of time %g", path,
                                            times[0], file->path, times[1]);
}

/* Collective. Each rank takes a run of them, so the failure that all hear of is the earliest. */
static Status scan_the_rest(World *world, const BodyFile *file, Set *set)
{
    int64_t part_bytes = (int64_t)set->format->part_bytes;
    Slabs later = {set->count - 1, 1, world->size, NULL};
    Range own = slabs_elements(later, world->rank);
    Status status = RESERVE(set->parts, set->capacity, set->count * part_bytes);
    for (int64_t k = own.first; !status && k < range_end(own); k++) {
        status = scan_later(file, set, 1 + k);
    }
    TRY(world_agree(world, status));
    return slabs_all_gather(world, later, part_at(set, 1), (size_t)part_bytes);
}

/* Bytes that were never set have no 0 for the types that a run lacks. */
void file_set_note_totals(const double *held, const double *totals, int types, SetPart *part)
{
    bool lacks_a_type = false;
    bool covers_file = true;
    double total = 0;
    for (int type = 0; type < types; type++) {
        part->held += held[type];
        total += totals[type];
        lacks_a_type |= totals[type] == 0;
        covers_file &= totals[type] >= held[type];
    }
    part->total = lacks_a_type && covers_file ? total : 0;
}

/* Without a number of files, only the totals can show that the last ones are missing. */
static Status check_complete(const BodyFile *file, const Set *set)
{
    const SetPart *first = part_at(set, 0);
    double held = 0;
    for (int64_t p = 0; p < set->count; p++) {
        held += part_at(set, p)->held;
    }
    if (first->files > 0 || !find_zero(file->path) || held >= first->total) {
        return OK;
    }
    Path next;
    TRY(part_path(file, set->count, next));
    return bad_input("%s: is missing: the set has %.0f of the %.0f bodies that its header counts; "
                     "if it is whole, give the header its number of files",
                     next, held, first->total);
}

static Status create_set(const SetFormat *format, BodyFile *file)
{
    TRY(host_allocate(1, sizeof(Set), &file->state));
    Set *set = file->state;
    set->format = format;
    return RESERVE(set->parts, set->capacity, (int64_t)format->part_bytes);
}

Status file_set_open(World *world, const SetFormat *format, BodyFile *file)
{
    TRY(world_agree(world, create_set(format, file)));
    Set *set = file->state;
    TRY(world_agree(world, world->rank == 0 ? scan_first(file, set) : OK));
    TRY(world_broadcast(world, set->parts, (int64_t)format->part_bytes, 0));
    TRY(count_files(world, file, set));
    TRY(scan_the_rest(world, file, set));
    TRY(world_agree(world, check_complete(file, set)));

    BodyHeader *header = &file->header;
    *header = ((const SetPart *)file_set_leading_part(file))->header;
    for (int type = 0; type < BODY_TYPES; type++) {
        header->of_type[type] = 0;
        for (int64_t p = 0; p < set->count; p++) {
            header->of_type[type] += part_at(set, p)->header.of_type[type];
        }
        header->count += header->of_type[type];
    }
    return OK;
}

Status file_set_read(const BodyFile *file, Bodies *bodies)
{
    const Set *set = file->state;
    Range held = {0, 0};
    for (int type = 0; type < BODY_TYPES; type++) {
        for (int64_t p = 0; p < set->count; p++) {
            held = (Range){range_end(held), part_at(set, p)->header.of_type[type]};
            Range wanted = range_overlap(held, bodies->range);
            if (wanted.count == 0) {
                continue;
            }
            Path path;
            TRY(part_path(file, p, path));
            SetRun run = {type,
                          {wanted.first - held.first, wanted.count},
                          wanted.first - bodies->range.first};
            TRY(status_at(set->format->read(path, part_at(set, p), run, bodies), "%s", path));
        }
    }
    return OK;
}

void file_set_close(BodyFile *file)
{
    Set *set = file->state;
    if (set) {
        free(set->parts);
        free(set);
    }
}

const void *file_set_part(const BodyFile *file, int64_t index)
{
    const Set *set = file->state;
    return index < set->count ? part_at(set, index) : NULL;
}

static bool is_empty(const SetPart *part)
{
    return range_end(body_header_type_range(&part->header, BODY_TYPES - 1)) == 0;
}

const void *file_set_leading_part(const BodyFile *file)
{
    const Set *set = file->state;
    int64_t index = 0;
    while (index + 1 < set->count && is_empty(part_at(set, index))) {
        index++;
    }
    return part_at(set, index);
}

void file_set_fill_mass(SetRun run, double mass, Bodies *bodies)
{
    for (int64_t i = 0; i < run.rows.count; i++) {
        bodies->mass[run.at + i] = mass;
    }
}
