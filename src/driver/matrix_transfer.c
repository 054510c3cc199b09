#include "driver/matrix_transfer.h"

#include "base/host.h"
#include "driver/folder.h"

#include <stdlib.h>

Status matrix_transfer_in(Runtime *runtime, const MatrixBlock *block,
                          Status (*read)(void *context, MatrixBlock *block), void *context)
{
    MatrixBlock host = *block;
    int64_t bytes = matrix_block_bytes(&host);
    host.data = NULL;
    double start = host_seconds();
    Status status = world_agree(runtime->world, host_allocate(bytes, 1, &host.data));
    status = status ? status : world_agree(runtime->world, read(context, &host));
    if (!status) {
        status = stream_copy(runtime->compute, block->data, host.data, bytes);
        status = runtime_drain(runtime, status);
    }
    free(host.data);
    TRY(status);
    return timeline_add_host(runtime->device->timeline, SPAN_IO, "read", "host", start,
                             host_seconds());
}

static Status write_file(World *world, const void *arguments)
{
    return matrix_output_write(world, arguments);
}

Status matrix_transfer_out(const OutputTarget *target, MatrixOutput output)
{
    if (!*output.path) {
        return OK;
    }
    output.is_new = !target->overwrites;
    TRY(folder_receipts_path(target->folder, output.receipts));
    WriteJob job = {.name = "output",
                    .file_bytes = matrix_output_bytes(&output),
                    .task = write_file,
                    .arguments = &output,
                    .argument_bytes = sizeof output,
                    .arrays = {{&output.block.data, matrix_block_bytes(&output.block)}},
                    .array_count = 1};
    TRY(writer_finish(target->writer)); /* the host may have no room beside a checkpoint's copy */
    return writer_submit(target->writer, &job);
}
