/* Checkpoints, of any workload: named values, of which rank 0's are kept, and arrays in global
 * order, of which each rank has a run of rows, or of a matrix a block.
 * docs/reference/checkpoints.md describes the file. */
#pragma once

#include "comm/world.h"
#include "dense/matrix_block.h"

/* Numbers take 8 bytes. Text is a `char *`, which is not empty. */
typedef enum { VALUE_INTEGER, VALUE_UNSIGNED, VALUE_REAL, VALUE_TEXT } ValueType;

enum {
    VALUE_BYTES = 8,
    FIELD_VALUE_LIMIT = 16,
    FIELD_LIMIT = 48,
    ARRAY_LIMIT = 14,
    MATRIX_LIMIT = 4
};

/* A file gets the lowest version that can hold its contents. An earlier program refuses a higher
 * version, where it would otherwise ignore the new contents. */
enum {
    CHECKPOINT_WITH_MATRICES = 2,
    CHECKPOINT_WITH_BOX = 3,
    CHECKPOINT_WITH_SOFTENINGS = 4,
    CHECKPOINT_WITH_WEIGHTS = 6,   /* 5 had Hermite steps without guides or binaries */
    CHECKPOINT_WITH_ORBITS = 7,    /* an external field, or an adaptive integrator's state */
    CHECKPOINT_REORDERED = 7,      /* a solve whose rows are not in the input's order */
    CHECKPOINT_WITH_LEVELS = 8,    /* of individual leapfrog steps */
    CHECKPOINT_WITH_MULTIGRID = 9, /* or that may change to it; also MINRES, and several b */
    CHECKPOINT_VERSION = CHECKPOINT_WITH_MULTIGRID
};

#define CHECKPOINT_MATRICES "/Matrices"

/* About what a file takes besides its arrays. */
enum { CHECKPOINT_OWN_BYTES = 8192 };

/* A member of a struct. One table of these serves both for saving and for loading. */
typedef struct {
    const char *name; /* NULL ends a table */
    ValueType type;
    int count;
    size_t offset;
} Field;

typedef struct {
    const char *name;
    ValueType type;
    int columns;
    int64_t total; /* rows on all ranks */
    Range rows;
    void *data;
    bool on_device; /* for the run, which moves it to the host before it is written */
} Array;

/* Its entries need not be finite. */
typedef struct {
    const char *name;
    MatrixBlock block; /* on the device; the run moves it to the host before it is written */
} NamedMatrix;

/* What goes into a checkpoint. Start it zeroed. It may be copied. */
typedef struct {
    struct {
        const Field *field;
        char bytes[FIELD_VALUE_LIMIT * VALUE_BYTES];
    } values[FIELD_LIMIT];
    int value_count;
    Array arrays[ARRAY_LIMIT];
    int array_count;
    NamedMatrix matrices[MATRIX_LIMIT];
    int matrix_count;
    int version; /* that its fields and arrays need; 0 for any */
} CheckpointContents;

/* Numbers are copied. Text, arrays and the table itself must last until the file is written. */
Status checkpoint_add_fields(CheckpointContents *contents, const Field *fields, const void *record);
Status checkpoint_add_array(CheckpointContents *contents, Array array);
Status checkpoint_add_matrix(CheckpointContents *contents, NamedMatrix matrix);

/* Collective. The file that had the name becomes `previous`, once the new one is proved good.
 * An array that is not finite is refused. */
Status checkpoint_write(World *world, const char *path, const char *previous,
                        const CheckpointContents *contents);

typedef struct Checkpoint Checkpoint;

/* Collective. Reads the whole file, and checks its seal, its version and each array's checksum.
 * `damaged` tells a bad file from one that cannot be read, or is too new. Call checkpoint_close
 * afterwards, also if this fails. */
Status checkpoint_open(World *world, const char *path, Checkpoint **checkpoint, bool *damaged);
void checkpoint_close(Checkpoint *checkpoint);

const char *checkpoint_path(const Checkpoint *checkpoint);

/* Text is allocated; free it afterwards, also if this fails. */
Status checkpoint_read_fields(Checkpoint *checkpoint, const Field *fields, void *record);

/* Checks the array's shape, and reads array.rows, which may be none, to the host. */
Status checkpoint_read_array(Checkpoint *checkpoint, Array array);

/* The same for a block of a matrix. */
Status checkpoint_read_matrix(Checkpoint *checkpoint, const char *name, MatrixBlock *block);

bool checkpoint_has_matrices(const Checkpoint *checkpoint);
bool checkpoint_has_array(const Checkpoint *checkpoint, const char *name);
bool checkpoint_has_field(const Checkpoint *checkpoint, const char *name);
