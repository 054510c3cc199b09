/* A rank's block of a matrix, on its way between a file and the device. Both calls are collective.
 */
#pragma once

#include "driver/workload.h"
#include "io/matrices/matrix_output.h"

/* Has `read` fill a zeroed copy of the block on the host, and moves that to the device. */
Status matrix_transfer_in(Runtime *runtime, const MatrixBlock *block,
                          Status (*read)(void *context, MatrixBlock *block), void *context);

/* Hands the run's output to the writer, unless it has no name. The block is on the device. */
Status matrix_transfer_out(const OutputTarget *target, MatrixOutput output);
