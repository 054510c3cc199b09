/* A rank's block of a matrix, on its way between a file and the device. All calls are collective.
 */
#pragma once

#include "dense/block_transfer.h"
#include "driver/workload.h"
#include "io/matrices/matrix_output.h"

/* matrix_block_upload, as a span of reading in the trace. */
Status matrix_transfer_in(Runtime *runtime, const MatrixBlock *block, BlockFiller *read,
                          void *context);

/* Hands the run's output to the writer, unless it has no name. The block is on the device. */
Status matrix_transfer_out(const OutputTarget *target, MatrixOutput output);

/* The same for a block on the host, which must stay as it is until the writer has finished. */
Status matrix_transfer_out_of_host(const OutputTarget *target, MatrixOutput output);
