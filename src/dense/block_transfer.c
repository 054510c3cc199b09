#include "dense/block_transfer.h"

#include <stdlib.h>

static Status allocate_on_host(World *world, const MatrixBlock *block, MatrixBlock *host)
{
    *host = *block;
    host->data = NULL;
    return world_agree(world, host_allocate(matrix_block_bytes(host), 1, &host->data));
}

static Status copy(Runtime *runtime, const MatrixBlock *target, const MatrixBlock *source)
{
    int64_t bytes = matrix_block_bytes(source);
    return world_agree(runtime->world, runtime_copy(runtime, target->data, source->data, bytes));
}

Status matrix_block_upload(Runtime *runtime, const MatrixBlock *block, BlockFiller *fill,
                           void *context)
{
    MatrixBlock host;
    Status status = allocate_on_host(runtime->world, block, &host);
    status = status ? status : world_agree(runtime->world, fill(context, &host));
    status = status ? status : copy(runtime, block, &host);
    free(host.data);
    return status;
}

Status matrix_block_download(Runtime *runtime, const MatrixBlock *block, MatrixBlock *host)
{
    Status status = allocate_on_host(runtime->world, block, host);
    status = status ? status : copy(runtime, host, block);
    if (status) {
        free(host->data);
    }
    return status;
}
