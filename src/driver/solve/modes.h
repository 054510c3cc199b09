/* The near-null vectors of a solve, from --block-size, --coordinates and --near-null. A checkpoint
 * holds them, so a resume needs neither file. All calls that return a Status are collective. */
#pragma once

#include "driver/solve/operand.h"
#include "driver/solve/settings.h"
#include "io/checkpoint/checkpoint.h"
#include "sparse/near_null.h"

/* Whether any of the three options is given. */
bool modes_are_given(const SolveSettings *settings);

/* Checks the shapes of the open operands against each other, and sets the block size and the
 * count. */
Status modes_describe(const SolveSettings *settings, const Operand *operands, NearNullSpace *modes);

/* The vectors for the rank's rows, from the operands or from a checkpoint. They take `memory`. */
Status modes_read(World *world, const Operand *operands, const CsrMatrix *csr, Memory *memory,
                  NearNullSpace *modes);
Status modes_load(World *world, Checkpoint *checkpoint, const CsrMatrix *csr, Memory *memory,
                  NearNullSpace *modes);

/* For a plan, `csr` needs only its layout and its rows. */
Status modes_save(const CsrMatrix *csr, NearNullSpace modes, CheckpointContents *contents);
void modes_count_memory(Memory *counter, int64_t rows, NearNullSpace modes);
