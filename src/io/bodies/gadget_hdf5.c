/* Bodies in the HDF5 layout of GADGET, as other codes write it. */
#include "io/bodies/file_set.h"
#include "io/bodies/gadget_hdf5_header.h"
#include "io/hdf5/h5_chunks.h"
#include "io/hdf5/h5_input.h"
#include "io/hdf5/h5_packing.h"
#include "io/hdf5/h5_table.h"
#include "nbody/units.h"

#include <inttypes.h>
#include <math.h>

/* Types beyond slabwise's last are merged into that one. */
enum { STORED_TYPES = 16, LAST_TYPE = BODY_TYPES - 1, SWIFT_NEUTRINOS = 6 };

/* The most bodies in one file, so that the total of a set cannot overflow. */
static const double MOST_OF_A_TYPE = 0x1p38;

enum { SPELLINGS = 3 };

/* SWIFT's black holes have DynamicalMasses. */
static const char *const DATASET_NAMES[QUANTITIES][SPELLINGS] = {
    {"Coordinates"},
    {"Velocities", "Velocity"},
    {"Masses", "Mass", "DynamicalMasses"},
    {"ParticleIDs"}};

typedef struct {
    int64_t count;
    double mass;                 /* 0 where a dataset has the masses */
    int8_t spelling[QUANTITIES]; /* -1 for a dataset that is not read */
    bool has_unsigned_ids;
} StoredType;

typedef struct {
    SetPart set;
    Dialect dialect;
    StoredType types[STORED_TYPES]; /* those that are not read have no bodies */
    int64_t tracers;
    int64_t chunk_rows; /* the most of any dataset */
} Part;

static bool is_foreign(const char *path)
{
    H5File file;
    Status status = h5_open(H5_READING, path, &file);
    if (status) {
        status_free(status);
        return false;
    }
    bool found = h5_has(&file, "Header") && !h5_has(&file, "Slabwise");
    status_free(h5_close(&file));
    return found;
}

static H5Table table_of(const Part *part, int type, Quantity quantity)
{
    const StoredType *stored = &part->types[type];
    hid_t ids = stored->has_unsigned_ids ? H5T_NATIVE_UINT64 : H5T_NATIVE_INT64;
    H5Table table = {.rows = stored->count,
                     .columns = quantity <= VELOCITIES ? 3 : 1,
                     .type = quantity == IDS ? ids : H5T_NATIVE_DOUBLE};
    snprintf(table.name, sizeof table.name, "/PartType%d/%s", type,
             DATASET_NAMES[quantity][stored->spelling[quantity]]);
    return table;
}

static void check_dataset(H5File *file, Part *part, int type, Quantity quantity)
{
    H5Table table = table_of(part, type, quantity);
    bool is_unsigned = h5_check_numbers(file, table.name);
    h5_read_table(file, &table, (Range){0}, NULL);
    part->chunk_rows = size_max(part->chunk_rows, h5_chunk_shape(file, table.name).rows);
    if (quantity == IDS) {
        part->types[type].has_unsigned_ids = is_unsigned;
    } else {
        gadget_hdf5_note_scaling(file, table.name, quantity, &part->dialect);
    }
}

/* GADGET takes a mass from the table if it can, and SWIFT from the dataset. The dataset's unit
 * holds for both. */
static void find_dataset(H5File *file, Part *part, int type, Quantity quantity)
{
    StoredType *stored = &part->types[type];
    int8_t *spelling = &stored->spelling[quantity];
    bool is_in_table = quantity == MASSES && stored->mass != 0;
    for (*spelling = 0; *spelling < SPELLINGS && DATASET_NAMES[quantity][*spelling]; ++*spelling) {
        H5Table table = table_of(part, type, quantity);
        if (!h5_has(file, table.name)) {
            continue;
        }
        if (!is_in_table || part->dialect.is_swift) {
            check_dataset(file, part, type, quantity);
            return;
        }
        gadget_hdf5_note_scaling(file, table.name, quantity, &part->dialect);
    }
    *spelling = -1;
    if (!is_in_table && quantity != IDS) {
        h5_refuse(file, bad_input("has %" PRId64 " bodies of type %d, but no /PartType%d/%s%s; "
                                  "--types can leave them out",
                                  stored->count, type, type, DATASET_NAMES[quantity][0],
                                  quantity == MASSES ? ", and no mass in its MassTable" : ""));
    }
}

static bool has_dataset(const H5File *file, int type, const char *dataset)
{
    char name[64];
    snprintf(name, sizeof name, "/PartType%d/%s", type, dataset);
    return h5_has(file, name);
}

/* AREPO's Monte Carlo tracers are tags on other particles, and no bodies of their own. */
static bool are_tracers(const H5File *file, int type)
{
    return !has_dataset(file, type, "Coordinates") &&
           (has_dataset(file, type, "TracerID") || has_dataset(file, type, "ParentID"));
}

static void scan_type(H5File *file, Part *part, int type, StoredType stated)
{
    if (are_tracers(file, type)) {
        part->tracers += stated.count;
        return;
    }
    part->types[type] = stated;
    part->set.header.of_type[size_min(type, LAST_TYPE)] += stated.count;
    for (Quantity quantity = 0; quantity < QUANTITIES; quantity++) {
        find_dataset(file, part, type, quantity);
    }
}

static void scan_set(H5File *file, const double counts[STORED_TYPES], SetPart *part)
{
    double files = h5_find_number(file, "Header", "NumFilesPerSnapshot");
    part->files = isnan(files) ? 0 : (int64_t)fmax(-1, fmin(files, INT32_MAX));
    double totals[STORED_TYPES] = {0};
    if (part->files == 0) {
        h5_find_numbers(file, "Header", "NumPart_Total", STORED_TYPES, totals);
    }
    file_set_note_totals(counts, totals, STORED_TYPES, part);
}

static Status scan_types(H5File *file, const BodyReading *reading, Part *part)
{
    double counts[STORED_TYPES] = {0};
    double masses[STORED_TYPES] = {0};
    if (h5_find_numbers(file, "Header", "NumPart_ThisFile", STORED_TYPES, counts) == 0) {
        return bad_input("is HDF5 with a /Header, but without GADGET's NumPart_ThisFile");
    }
    h5_find_numbers(file, "Header", "MassTable", STORED_TYPES, masses);
    scan_set(file, counts, &part->set);
    for (int type = 0; type < STORED_TYPES; type++) {
        if (!(counts[type] >= 0 && counts[type] <= MOST_OF_A_TYPE) ||
            counts[type] != floor(counts[type])) {
            return bad_input("the header claims %g bodies of type %d; a file may have up to 2^38",
                             counts[type], type);
        }
        if (!body_reading_takes(reading, (int)size_min(type, LAST_TYPE))) {
            continue;
        }
        if (counts[type] == 0) {
            gadget_hdf5_check_no_bodies(file, type);
        } else {
            scan_type(file, part, type,
                      (StoredType){.count = (int64_t)counts[type], .mass = masses[type]});
        }
    }
    return OK;
}

static Status scan_header(H5File *file, const BodyReading *reading, Part *part)
{
    BodyHeader *header = &part->set.header;
    bool is_cosmological = gadget_hdf5_read_header(file, header, &part->dialect);
    gadget_hdf5_read_softening(file, is_cosmological, header, &part->dialect);
    gadget_hdf5_resolve_units(file, is_cosmological, reading->units, header, &part->dialect);

    Scales scales = part->dialect.scales;
    if (!isfinite(header->time) || !isfinite(header->redshift) || !isfinite(header->box) ||
        header->box < 0 || isinf(header->gravity) || header->gravity == 0 ||
        !isnormal(scales.length * scales.velocity * scales.mass)) {
        return bad_input("the header's time, redshift, box size, units or G is out of range");
    }
    return OK;
}

static Status scan(const char *path, const BodyReading *reading, void *description)
{
    Part *part = description;
    H5File file;
    TRY(h5_open(H5_READING, path, &file));
    part->dialect = gadget_hdf5_dialect(&file);
    h5_refuse(&file, scan_types(&file, reading, part));
    h5_refuse(&file, scan_header(&file, reading, part));
    return h5_close(&file);
}

static void unpack(H5File *file, const H5Table *table, Range rows, double *numbers)
{
    Packing packing = h5_read_packing(file, table->name);
    int64_t count = rows.count * table->columns;
    int64_t missing = packing_unpack(&packing, numbers, count);
    if (missing < count) {
        h5_refuse(file, bad_input("%s: row %" PRId64 " has a value that is marked as missing",
                                  table->name, rows.first + missing / table->columns + 1));
    }
}

/* The run's type is a stored one. */
static void read_stored(H5File *file, const Part *part, SetRun run, Bodies *bodies)
{
    const StoredType *stored = &part->types[run.type];
    void *places[QUANTITIES] = {bodies->position + 3 * run.at, bodies->velocity + 3 * run.at,
                                bodies->mass + run.at, bodies->id + run.at};
    file_set_fill_mass(run, stored->mass, bodies);
    for (Quantity quantity = 0; quantity < QUANTITIES; quantity++) {
        if (stored->spelling[quantity] >= 0) {
            H5Table table = table_of(part, run.type, quantity);
            h5_read_table(file, &table, run.rows, places[quantity]);
            if (quantity != IDS) {
                unpack(file, &table, run.rows, places[quantity]);
            }
        }
    }
    bodies->lacks_ids |= stored->spelling[IDS] < 0;
    for (int64_t i = 0; !stored->has_unsigned_ids && i < run.rows.count; i++) {
        bodies->lacks_ids |= bodies->id[run.at + i] > INT64_MAX;
    }
}

static Status read_run(const char *path, const void *description, SetRun run, Bodies *bodies)
{
    const Part *part = description;
    H5File file;
    TRY(h5_open(H5_READING, path, &file));
    Range held = {0, 0};
    for (int type = run.type; type < (run.type < LAST_TYPE ? run.type + 1 : STORED_TYPES); type++) {
        held = (Range){range_end(held), part->types[type].count};
        Range wanted = range_overlap(held, run.rows);
        if (wanted.count > 0) {
            SetRun stored = {type,
                             {wanted.first - held.first, wanted.count},
                             run.at + wanted.first - run.rows.first};
            read_stored(&file, part, stored, bodies);
        }
    }
    return h5_close(&file);
}

static void tell_of_types(Log *log, const BodyFile *file)
{
    int64_t joined = file->header.of_type[LAST_TYPE];
    int64_t tracers = 0;
    const Part *part;
    for (int64_t p = 0; (part = file_set_part(file, p)) != NULL; p++) {
        joined -= part->types[LAST_TYPE].count;
        tracers += part->tracers;
    }
    if (joined > 0) {
        log_warning(log, "%s: its %" PRId64 " bodies of types above %d become type %d", file->path,
                    joined, LAST_TYPE, LAST_TYPE);
    }
    if (tracers > 0) {
        log_note(log, "%s: leaving out its %" PRId64 " tracers, which are no bodies", file->path,
                 tracers);
    }
}

static void tell_of_units(Log *log, const BodyFile *file)
{
    const BodyHeader *header = &file->header;
    bool is_over_h = body_header_seems_comoving(header) && !file->caveats.lacks_factors;
    if (header->units == UNITS_NBODY) {
        log_note(log, "%s: its units have no name here; keeping its numbers, with G = %g",
                 file->path, header->gravity);
    } else if (!scales_are_same(file->scales, UNSCALED)) {
        log_note(log, "%s: converting to %s units%s: lengths times %g, velocities %g, masses %g",
                 file->path, UNITS_NAMES[header->units], is_over_h ? " over h" : "",
                 file->scales.length, file->scales.velocity, file->scales.mass);
    }
}

static Status join_parts(BodyFile *file)
{
    const Part *part = file_set_leading_part(file);
    file->scales = part->dialect.scales;
    file->caveats = part->dialect.caveats;
    for (int64_t p = 0; (part = file_set_part(file, p)) != NULL; p++) {
        file->chunk_bodies = size_max(file->chunk_bodies, part->chunk_rows);
        file->header.unfollowed[UNFOLLOWED_NEUTRINO_BODIES] |=
            part->dialect.is_swift && part->types[SWIFT_NEUTRINOS].count > 0;
        if (!part->dialect.caveats.states_no_units &&
            (part->set.header.units != file->header.units ||
             !scales_are_same(part->dialect.scales, file->scales))) {
            return bad_input("%s: the files of its set have different units", file->path);
        }
    }
    return OK;
}

static Status open_set(World *world, BodyFile *file)
{
    static const SetFormat PARTS = {sizeof(Part), scan, read_run};
    file->format_name = "gadget-hdf5";
    TRY(file_set_open(world, &PARTS, file));
    TRY(join_parts(file));
    tell_of_types(&world->log, file);
    tell_of_units(&world->log, file);
    return OK;
}

const BodyFormat GADGET_HDF5_FORMAT = {h5_recognise, open_set, file_set_read, file_set_close,
                                       is_foreign};
