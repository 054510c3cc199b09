#include "io/bodies/body_checkpoint.h"

#include "io/checkpoint/seal.h"
#include "nbody/units.h"

#include <stdlib.h>

typedef struct {
    BodyHeader header;
    char *units;
    int64_t has_field;
} Record;

static const Field FIELDS[] = {
    {"BodiesOfType", VALUE_INTEGER, BODY_TYPES, offsetof(Record, header.of_type)},
    {"Time", VALUE_REAL, 1, offsetof(Record, header.time)},
    {"Units", VALUE_TEXT, 1, offsetof(Record, units)},
    {"G", VALUE_REAL, 1, offsetof(Record, header.gravity)},
    {"Softening", VALUE_REAL, 1, offsetof(Record, header.softening)},
    {0},
};

static const Field BOX_FIELDS[] = {
    {"BoxSize", VALUE_REAL, 1, offsetof(Record, header.box)},
    {"Cosmology", VALUE_REAL, 3, offsetof(Record, header.cosmology)},
    {0},
};

static const Field SOFTENING_FIELDS[] = {
    {"SofteningOfType", VALUE_REAL, BODY_TYPES, offsetof(Record, header.softening_of_type)},
    {0},
};

static const Field EXTERNAL_FIELDS[] = {
    {"HasExternalField", VALUE_INTEGER, 1, offsetof(Record, has_field)},
    {0},
};

typedef struct {
    Array each[4];
} Arrays;

static Arrays arrays_of(const BodyHeader *header, const Bodies *bodies)
{
    return (Arrays){{
        {"Coordinates", VALUE_REAL, 3, header->count, bodies->range, bodies->position,
         bodies->needs_copy},
        {"Velocities", VALUE_REAL, 3, header->count, bodies->range, bodies->velocity,
         bodies->needs_copy},
        {"Masses", VALUE_REAL, 1, header->count, bodies->range, bodies->mass, false},
        {"ParticleIDs", VALUE_UNSIGNED, 1, header->count, bodies->range, bodies->id, false},
    }};
}

Status body_checkpoint_add(CheckpointContents *contents, const BodyHeader *header,
                           const Bodies *bodies)
{
    Arrays arrays = arrays_of(header, bodies);
    for (int a = 0; a < COUNT_OF(arrays.each); a++) {
        TRY(checkpoint_add_array(contents, arrays.each[a]));
    }
    Record record = {*header, (char *)UNITS_NAMES[header->units],
                     header->unfollowed[UNFOLLOWED_EXTERNAL_FIELD]};
    if (header->box > 0) {
        contents->version = CHECKPOINT_WITH_BOX;
        TRY(checkpoint_add_fields(contents, BOX_FIELDS, &record));
    }
    if (header->softens_by_type) {
        contents->version = CHECKPOINT_WITH_SOFTENINGS;
        TRY(checkpoint_add_fields(contents, SOFTENING_FIELDS, &record));
    }
    if (record.has_field) {
        contents->version = CHECKPOINT_WITH_ORBITS;
        TRY(checkpoint_add_fields(contents, EXTERNAL_FIELDS, &record));
    }
    return checkpoint_add_fields(contents, FIELDS, &record);
}

static Status read_checkpoint(const BodyFile *file, Bodies *bodies)
{
    Arrays arrays = arrays_of(&file->header, bodies);
    for (int a = 0; a < COUNT_OF(arrays.each); a++) {
        TRY(checkpoint_read_array(file->state, arrays.each[a]));
    }
    return OK;
}

Status body_checkpoint_view(Checkpoint *checkpoint, BodyFile *file)
{
    *file = (BodyFile){.reading = file->reading,
                       .format_name = "slabwise-checkpoint",
                       .scales = UNSCALED,
                       .format = &CHECKPOINT_FORMAT,
                       .state = checkpoint};
    TRY(path_format(file->path, "%s", checkpoint_path(checkpoint)));
    file->may_be_matrix = checkpoint_has_matrices(checkpoint);
    if (file->may_be_matrix) {
        return bad_input("%s: is a checkpoint of matrices, and holds no bodies", file->path);
    }

    Record record = {.header = body_header_blank()};
    Status status = checkpoint_read_fields(checkpoint, FIELDS, &record);
    if (!status && checkpoint_has_field(checkpoint, BOX_FIELDS[0].name)) {
        status = checkpoint_read_fields(checkpoint, BOX_FIELDS, &record);
    }
    record.header.unfollowed[UNFOLLOWED_EXTERNAL_FIELD] =
        checkpoint_has_field(checkpoint, EXTERNAL_FIELDS[0].name);
    record.header.softens_by_type = checkpoint_has_field(checkpoint, SOFTENING_FIELDS[0].name);
    if (!status && record.header.softens_by_type) {
        status = checkpoint_read_fields(checkpoint, SOFTENING_FIELDS, &record);
    }
    if (!status) {
        status = status_at(body_header_complete(&record.header, record.units), "%s", file->path);
    }
    free(record.units);
    file->header = record.header;
    return status ? status : read_checkpoint(file, &(Bodies){0}); /* checks the shapes */
}

static Status open_checkpoint(World *world, BodyFile *file)
{
    bool damaged;
    Checkpoint *checkpoint = NULL;
    Status status = checkpoint_open(world, file->path, &checkpoint, &damaged);
    file->state = checkpoint;
    return status ? status : body_checkpoint_view(checkpoint, file);
}

static void close_checkpoint(BodyFile *file)
{
    checkpoint_close(file->state);
}

const BodyFormat CHECKPOINT_FORMAT = {seal_recognise, open_checkpoint, read_checkpoint,
                                      close_checkpoint, NULL};
