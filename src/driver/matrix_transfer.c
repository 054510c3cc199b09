#include "driver/matrix_transfer.h"

#include "base/host.h"
#include "driver/folder.h"

Status matrix_transfer_in(Runtime *runtime, const MatrixBlock *block, BlockFiller *read,
                          void *context)
{
    double start = host_seconds();
    TRY(matrix_block_upload(runtime, block, read, context));
    return timeline_add_host(runtime->device->timeline, SPAN_IO, "read", "host", start,
                             host_seconds());
}

static Status write_file(World *world, const void *arguments)
{
    return matrix_output_write(world, arguments);
}

static Status submit(const OutputTarget *target, MatrixOutput output, bool on_device)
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
                    .arrays = {{&output.block.data, matrix_block_size(&output.block)}},
                    .array_count = on_device};
    TRY(writer_finish(target->writer)); /* the host may have no room beside a checkpoint's copy */
    return writer_submit(target->writer, &job);
}

Status matrix_transfer_out(const OutputTarget *target, MatrixOutput output)
{
    return submit(target, output, true);
}

Status matrix_transfer_out_of_host(const OutputTarget *target, MatrixOutput output)
{
    return submit(target, output, false);
}
