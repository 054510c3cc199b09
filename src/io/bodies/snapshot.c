#include "io/bodies/snapshot.h"

#include "io/bodies/body_file.h"
#include "io/bodies/gadget_hdf5_header.h"
#include "io/hdf5/h5_chunks.h"
#include "io/hdf5/h5_input.h"
#include "io/hdf5/h5_output.h"
#include "io/hdf5/h5_table.h"
#include "nbody/units.h"

#include <math.h>
#include <string.h>

enum { FORMAT_VERSION = 4 };

/* For none at all: yt takes an OmegaLambda of 0 for no cosmology. */
static const double LEAST_LAMBDA = 1e-30;

static const double GIGAYEAR_SECONDS = 3.15576e16;

/* A dataset's unit, as powers of the run's; and in a comoving run the powers of a and h that make
 * its values physical. */
typedef struct {
    const char *description; /* pynbody parses the U_L, U_V and U_M */
    int length, velocity, mass;
    double a, h;
} Dimension;

/* The datasets of each type's group. The first STATE_DATASETS are always there. */
static const struct {
    const char *name;
    size_t offset; /* of the array in Bodies */
    int columns;
    bool narrows; /* in a single-precision snapshot */
    Dimension dimension;
} DATASETS[] = {
    {"ParticleIDs", offsetof(Bodies, id), 1, false, {.description = "Id"}},
    {"Masses", offsetof(Bodies, mass), 1, false, {"U_M of mass", .mass = 1, .h = -1}},
    {"Coordinates",
     offsetof(Bodies, position),
     3,
     true,
     {"U_L of position", .length = 1, .a = 1, .h = -1}},
    {"Velocities",
     offsetof(Bodies, velocity),
     3,
     true,
     {"U_V of velocity", .velocity = 1, .a = 0.5}},
    {"Acceleration",
     offsetof(Bodies, acceleration),
     3,
     true,
     {"U_V^2 U_L^-1 of acceleration", .length = -1, .velocity = 2, .a = -2, .h = 1}},
    {"Potential",
     offsetof(Bodies, potential),
     1,
     true,
     {"U_V^2 of potential", .velocity = 2, .a = -1}},
};

/* Under SWIFT's names. Only a snapshot of an input that was not evolved can have them. */
static const struct {
    const char *name;
    size_t offset;
} BACKGROUND[] = {{"w_0", offsetof(Background, w0)},
                  {"w_a", offsetof(Background, wa)},
                  {"Omega_r", offsetof(Background, omega_radiation)},
                  {"Omega_nu_0", offsetof(Background, omega_neutrinos)}};

/* The same holds for these marks in /Slabwise. */
static const char *const UNFOLLOWED_NAMES[UNFOLLOWED_KINDS] = {
    [UNFOLLOWED_NEUTRINO_BODIES] = "HasNeutrinoBodies",
    [UNFOLLOWED_DARK_ENERGY_TABLE] = "HasDarkEnergyTable",
    [UNFOLLOWED_EXTERNAL_FIELD] = "HasExternalField"};

enum { ID_DATASET = 0, STATE_DATASETS = 4, VALUE_BYTES = 8 };

/* Where a run of bodies meets one dataset. */
typedef struct {
    H5Table table;
    Range rows;
    void *data;
} Piece;

static Piece piece_of(const BodyHeader *header, const Bodies *bodies, int type, int dataset)
{
    Range all = body_header_type_range(header, type);
    Range here = range_overlap(all, bodies->range);
    Piece piece = {
        .table = {.rows = all.count,
                  .columns = DATASETS[dataset].columns,
                  .type = dataset == ID_DATASET ? H5T_NATIVE_UINT64 : H5T_NATIVE_DOUBLE},
        .rows = {here.first - all.first, here.count},
    };
    snprintf(piece.table.name, sizeof piece.table.name, "/PartType%d/%s", type,
             DATASETS[dataset].name);
    memcpy(&piece.data, (const char *)bodies + DATASETS[dataset].offset, sizeof piece.data);
    if (here.count > 0) {
        piece.data = (char *)piece.data +
                     (here.first - bodies->range.first) * piece.table.columns * VALUE_BYTES;
    }
    return piece;
}

static int dataset_count(SnapshotStyle style)
{
    return style.with_forces ? COUNT_OF(DATASETS) : STATE_DATASETS;
}

double snapshot_bytes(int64_t bodies, SnapshotStyle style)
{
    int each = 0;
    for (int d = 0; d < dataset_count(style); d++) {
        each += DATASETS[d].columns * (style.single && DATASETS[d].narrows ? 4 : VALUE_BYTES);
    }
    return 8192 + (double)bodies * each;
}

static void write_real(H5File *file, const char *group, const char *name, double value)
{
    h5_write_attribute(file, group, name, H5T_NATIVE_DOUBLE, 0, &value);
}

static void write_cosmology(H5File *file, const Snapshot *snapshot)
{
    Cosmology cosmology = snapshot->header.cosmology;
    write_real(file, "Header", "Omega0", cosmology.omega_matter);
    write_real(file, "Header", "OmegaLambda",
               cosmology.omega_lambda == 0 ? LEAST_LAMBDA : cosmology.omega_lambda);
    write_real(file, "Header", "HubbleParam", cosmology.hubble);
    write_real(file, "Slabwise", "GrowthFactor", snapshot->growth);
    const Background *background = &snapshot->header.background;
    for (int b = 0; !background_is_plain(*background) && b < COUNT_OF(BACKGROUND); b++) {
        h5_write_attribute(file, "Header", BACKGROUND[b].name, H5T_NATIVE_DOUBLE, 0,
                           (const char *)background + BACKGROUND[b].offset);
    }
}

/* As GADGET-4's parameters, where pynbody looks for it. Each type is a class of its own. */
static void write_softening(H5File *file, const BodyHeader *header, int type)
{
    double length = body_header_softenings(header).length[type];
    char name[32];
    snprintf(name, sizeof name, "SofteningClassOfPartType%d", type);
    h5_write_attribute(file, "Header", name, H5T_NATIVE_INT, 0, &type);
    snprintf(name, sizeof name, "SofteningComovingClass%d", type);
    write_real(file, "Header", name, length);
    snprintf(name, sizeof name, "SofteningMaxPhysClass%d", type);
    write_real(file, "Header", name, header->is_comoving ? length * fmax(1, header->time) : length);
}

/* Under EAGLE's names, which pynbody reads. */
static void write_dimension(H5File *file, const BodyHeader *header, const char *dataset,
                            Dimension dimension)
{
    const Units *units = &UNITS[header->units];
    write_real(file, dataset, "aexp-scale-exponent", header->is_comoving ? dimension.a : 0);
    write_real(file, dataset, "h-scale-exponent", header->is_comoving ? dimension.h : 0);
    if (units->length_cm > 0) {
        h5_write_text(file, dataset, "VarDescription", dimension.description);
        write_real(file, dataset, "CGSConversionFactor",
                   pow(units->length_cm, dimension.length) *
                       pow(units->velocity_cm_per_s, dimension.velocity) *
                       pow(units->mass_g, dimension.mass));
    }
}

static void write_header(H5File *file, const BodyHeader *header)
{
    const uint64_t zeros[BODY_TYPES] = {0};
    const int one = 1;
    h5_create_group(file, "Header");
    h5_write_attribute(file, "Header", "NumPart_ThisFile", H5T_NATIVE_UINT64, BODY_TYPES,
                       header->of_type);
    h5_write_attribute(file, "Header", "NumPart_Total", H5T_NATIVE_UINT64, BODY_TYPES,
                       header->of_type);
    h5_write_attribute(file, "Header", "NumPart_Total_HighWord", H5T_NATIVE_UINT64, BODY_TYPES,
                       zeros);
    h5_write_attribute(file, "Header", "MassTable", H5T_NATIVE_DOUBLE, BODY_TYPES, zeros);
    h5_write_attribute(file, "Header", "NumFilesPerSnapshot", H5T_NATIVE_INT, 0, &one);
    write_real(file, "Header", "Time", header->time);
    write_real(file, "Header", "Redshift", header->redshift);
    write_real(file, "Header", "BoxSize", header->box);

    const Units *units = &UNITS[header->units];
    if (units->length_cm > 0 && !header->is_comoving) {
        double time_seconds = units->length_cm / units->velocity_cm_per_s;
        write_real(file, "Header", "Time_GYR", header->time * time_seconds / GIGAYEAR_SECONDS);
    }
    if (units->length_cm > 0) {
        h5_create_group(file, "Units");
        write_real(file, "Units", "UnitLength_in_cm", units->length_cm);
        write_real(file, "Units", "UnitMass_in_g", units->mass_g);
        write_real(file, "Units", "UnitVelocity_in_cm_per_s", units->velocity_cm_per_s);
    }

    h5_create_group(file, "Slabwise");
    h5_write_version(file, FORMAT_VERSION);
    h5_write_text(file, "Slabwise", "Units", UNITS_NAMES[header->units]);
    write_real(file, "Slabwise", "G", header->gravity);
    write_real(file, "Slabwise", "Softening", header->softening);
    if (header->softens_by_type) {
        h5_write_attribute(file, "Slabwise", "SofteningOfType", H5T_NATIVE_DOUBLE, BODY_TYPES,
                           header->softening_of_type);
    }
    for (Unfollowed kind = 0; kind < UNFOLLOWED_KINDS; kind++) {
        if (header->unfollowed[kind]) {
            h5_write_attribute(file, "Slabwise", UNFOLLOWED_NAMES[kind], H5T_NATIVE_INT, 0, &one);
        }
    }
}

static void fill(H5File *file, const void *contents)
{
    const Snapshot *snapshot = contents;
    const BodyHeader *header = &snapshot->header;
    SnapshotStyle style = snapshot->style;
    write_header(file, header);
    if (header->is_comoving) {
        write_cosmology(file, snapshot);
    }
    for (int type = 0; type < BODY_TYPES; type++) {
        if (header->of_type[type] == 0) {
            continue;
        }
        char group[32];
        snprintf(group, sizeof group, "PartType%d", type);
        h5_create_group(file, group);
        write_softening(file, header, type);
        for (int d = 0; d < dataset_count(style); d++) {
            Piece piece = piece_of(header, &snapshot->bodies, type, d);
            hid_t stored =
                style.single && DATASETS[d].narrows ? H5T_NATIVE_FLOAT : piece.table.type;
            h5_write_table(file, &piece.table, stored, piece.rows, piece.data);
            write_dimension(file, header, piece.table.name, DATASETS[d].dimension);
        }
    }
}

Status snapshot_write(World *world, const char *path, const Snapshot *snapshot)
{
    TRY(world_agree(world, bodies_check_state(&snapshot->bodies)));
    return h5_output(world, &(H5Output){path, NULL, false, fill, snapshot, .is_new = false});
}

static void read_box(H5File *file, BodyHeader *header)
{
    Cosmology *cosmology = &header->cosmology;
    h5_read_attribute(file, "Header", "BoxSize", H5T_NATIVE_DOUBLE, 1, &header->box);
    if (h5_has_attribute(file, "Header", "Omega0")) {
        h5_read_attribute(file, "Header", "Omega0", H5T_NATIVE_DOUBLE, 1, &cosmology->omega_matter);
        h5_read_attribute(file, "Header", "OmegaLambda", H5T_NATIVE_DOUBLE, 1,
                          &cosmology->omega_lambda);
        h5_read_attribute(file, "Header", "HubbleParam", H5T_NATIVE_DOUBLE, 1, &cosmology->hubble);
        cosmology->omega_lambda =
            cosmology->omega_lambda == LEAST_LAMBDA ? 0 : cosmology->omega_lambda;
    }
    for (int b = 0; b < COUNT_OF(BACKGROUND); b++) {
        h5_find_numbers(file, "Header", BACKGROUND[b].name, 1,
                        (double *)((char *)&header->background + BACKGROUND[b].offset));
    }
}

static Status read_header(H5File *file, BodyHeader *header)
{
    if (h5_has(file, "Slabwise") && !h5_has(file, "Header")) {
        return bad_input("is a checkpoint without its seal, so it cannot be verified");
    }
    if (!h5_has(file, "Slabwise")) {
        return bad_input("is HDF5, but has no /Header, as files of bodies in GADGET's layout have");
    }
    TRY(h5_check_version(file, FORMAT_VERSION));
    char units[32] = "";
    h5_read_text(file, "Slabwise", "Units", units, sizeof units);
    h5_read_attribute(file, "Slabwise", "G", H5T_NATIVE_DOUBLE, 1, &header->gravity);
    h5_read_attribute(file, "Slabwise", "Softening", H5T_NATIVE_DOUBLE, 1, &header->softening);
    header->softens_by_type = h5_has_attribute(file, "Slabwise", "SofteningOfType");
    if (header->softens_by_type) {
        h5_read_attribute(file, "Slabwise", "SofteningOfType", H5T_NATIVE_DOUBLE, BODY_TYPES,
                          header->softening_of_type);
    }
    for (Unfollowed kind = 0; kind < UNFOLLOWED_KINDS; kind++) {
        header->unfollowed[kind] = h5_has_attribute(file, "Slabwise", UNFOLLOWED_NAMES[kind]);
    }
    h5_read_attribute(file, "Header", "Time", H5T_NATIVE_DOUBLE, 1, &header->time);
    h5_read_attribute(file, "Header", "NumPart_ThisFile", H5T_NATIVE_INT64, BODY_TYPES,
                      header->of_type);
    read_box(file, header);
    return body_header_complete(header, units);
}

/* Tools such as h5repack may have stored them in chunks. */
static void check_datasets(H5File *file, BodyFile *snapshot)
{
    for (int type = 0; type < BODY_TYPES; type++) {
        if (snapshot->header.of_type[type] == 0) {
            gadget_hdf5_check_no_bodies(file, type);
        }
        for (int d = 0; snapshot->header.of_type[type] > 0 && d < STATE_DATASETS; d++) {
            H5Table table = piece_of(&snapshot->header, &(Bodies){0}, type, d).table;
            h5_read_table(file, &table, (Range){0}, NULL);
            h5_check_numbers(file, table.name);
            snapshot->chunk_bodies =
                size_max(snapshot->chunk_bodies, h5_chunk_shape(file, table.name).rows);
        }
    }
}

static void read_datasets(H5File *file, const BodyHeader *header, Bodies *bodies)
{
    for (int type = 0; type < BODY_TYPES; type++) {
        for (int d = 0; header->of_type[type] > 0 && d < STATE_DATASETS; d++) {
            Piece piece = piece_of(header, bodies, type, d);
            h5_read_table(file, &piece.table, piece.rows, piece.data);
        }
    }
}

static Status open_snapshot(World *world, BodyFile *snapshot)
{
    (void)world;
    snapshot->format_name = "slabwise-snapshot";
    H5File file;
    TRY(status_at(h5_open(H5_READING, snapshot->path, &file), "%s", snapshot->path));
    snapshot->may_be_matrix = !h5_has(&file, "Header") && !h5_has(&file, "Slabwise");
    Status status = read_header(&file, &snapshot->header);
    if (!status) {
        check_datasets(&file, snapshot);
    }
    return status_at(status_first(h5_close(&file), status), "%s", snapshot->path);
}

static Status read_snapshot(const BodyFile *snapshot, Bodies *bodies)
{
    H5File file;
    TRY(status_at(h5_open(H5_READING, snapshot->path, &file), "%s", snapshot->path));
    read_datasets(&file, &snapshot->header, bodies);
    return status_at(h5_close(&file), "%s", snapshot->path);
}

const BodyFormat SNAPSHOT_FORMAT = {h5_recognise, open_snapshot, read_snapshot, NULL, NULL};
