/* A sparse matrix from a file, and in a checkpoint. All calls are collective. Those that make a
 * matrix need its shape set, and without `fills` give it only its layouts. */
#pragma once

#include "io/checkpoint/checkpoint.h"
#include "io/matrices/matrix_file.h"
#include "sparse/csr.h"

/* Sums repeated entries, drops zeros, and refuses a value that is not finite. */
Status csr_read(World *world, const MatrixFile *file, bool fills, CsrMatrix *csr);

/* A checkpoint holds the rows' lengths, which the first call takes from `memory`. They and the
 * matrix must stay as they are until the checkpoint is written. */
Status csr_save(World *world, const CsrMatrix *csr, Memory *memory, int64_t **lengths,
                CheckpointContents *contents);

/* Not collective. What csr_save would take and add, for a matrix that has only its sizes. */
Status csr_plan_save(const CsrMatrix *csr, bool is_reordered, Memory *counter,
                     CheckpointContents *contents);

Status csr_load(World *world, Checkpoint *checkpoint, bool fills, CsrMatrix *csr);
