#include "driver/record.h"

#include "driver/folder.h"

#include <stdlib.h>
#include <string.h>

static const Field FIELDS[] = {
    {"Command", VALUE_TEXT, 1, offsetof(Record, command)},
    {"Settings", VALUE_TEXT, 1, offsetof(Record, settings)},
    {"InputChecksums", VALUE_UNSIGNED, INPUT_LIMIT, offsetof(Record, inputs)},
    {"GpuHours", VALUE_REAL, 1, offsetof(Record, gpu_hours)},
    {0},
};

Status record_make(const char *command, const Options *options, Inputs inputs, Record *record)
{
    size_t bytes;
    *record = (Record){.command = strdup(command), .inputs = inputs};
    FILE *out = record->command ? open_memstream(&record->settings, &bytes) : NULL;
    if (!out) {
        return path_failure("the settings", "be formatted");
    }
    Status status = options_write(options, false, out);
    return status_first(status, path_close_output("the settings", out));
}

Status record_read(Checkpoint *checkpoint, Record *record)
{
    return checkpoint_read_fields(checkpoint, FIELDS, record);
}

void record_free(Record *record)
{
    free(record->command);
    free(record->settings);
    *record = (Record){0};
}

typedef struct {
    Path folder;
    CheckpointContents contents;
} Saving;

/* All that the checkpoint counts as written must be on the disk before it is. The snapshots were
 * earlier jobs of the writer. */
static Status write_checkpoint(World *world, const void *arguments)
{
    const Saving *saving = arguments;
    Path diagnostics;
    Path newest;
    Path previous;
    TRY(path_format(diagnostics, "%s/" DIAGNOSTICS_NAME, saving->folder));
    TRY(path_format(newest, "%s/" CHECKPOINT_NAME, saving->folder));
    TRY(path_format(previous, "%s/" PREVIOUS_CHECKPOINT_NAME, saving->folder));
    bool syncs = world->rank == 0 && path_exists(diagnostics);
    TRY(world_agree(world, syncs ? path_sync(diagnostics) : OK));
    return checkpoint_write(world, newest, previous, &saving->contents);
}

WriteJob record_job(CheckpointContents *contents)
{
    _Static_assert(ARRAY_LIMIT + MATRIX_LIMIT <= (int)JOB_ARRAY_LIMIT,
                   "every array may be on the device");
    WriteJob job = {.name = "checkpoint", .file_bytes = CHECKPOINT_OWN_BYTES};
    for (int a = 0; a < contents->array_count; a++) {
        Array *array = &contents->arrays[a];
        double row_bytes = (double)array->columns * VALUE_BYTES;
        job.file_bytes += (double)array->total * row_bytes;
        if (array->on_device) {
            job.arrays[job.array_count++] =
                (DeviceArray){&array->data, (double)array->rows.count * row_bytes};
        }
    }
    for (int m = 0; m < contents->matrix_count; m++) {
        MatrixBlock *block = &contents->matrices[m].block;
        job.file_bytes += matrix_whole_size(block);
        job.arrays[job.array_count++] = (DeviceArray){&block->data, matrix_block_size(block)};
    }
    return job;
}

Status record_save(const Record *record, const Workload *workload, void *self,
                   const OutputTarget *target)
{
    Saving saving = {0};
    TRY(path_format(saving.folder, "%s", target->folder));
    TRY(checkpoint_add_fields(&saving.contents, FIELDS, record));
    TRY(workload->save(self, &saving.contents));

    WriteJob job = record_job(&saving.contents);
    job.task = write_checkpoint;
    job.arguments = &saving;
    job.argument_bytes = sizeof saving;
    return writer_submit(target->writer, &job);
}
