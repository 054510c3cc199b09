/* Moves a rank's block of a matrix between the host and the device. Both calls are collective, and
 * wait for the copy. */
#pragma once

#include "dense/matrix_block.h"
#include "runtime/runtime.h"

/* It gets a zeroed block on the host. It may be collective. */
typedef Status BlockFiller(void *context, MatrixBlock *block);

Status matrix_block_upload(Runtime *runtime, const MatrixBlock *block, BlockFiller *fill,
                           void *context);

/* Unless this fails, free host->data afterwards. */
Status matrix_block_download(Runtime *runtime, const MatrixBlock *block, MatrixBlock *host);
