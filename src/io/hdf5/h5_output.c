#include "io/hdf5/h5_output.h"

#include "io/checkpoint/seal.h"
#include "io/replace.h"
#include "io/striping.h"

#include <fcntl.h>
#include <unistd.h>

static Status write_layout(const char *draft, const void *context)
{
    const H5Output *output = context;
    H5File file;
    TRY(h5_create(draft, output->sealed ? SEAL_BYTES : 0, &file));
    output->fill(&file, output->contents);
    return h5_close(&file);
}

static Status lay_out(const char *draft, int writers, const H5Output *output)
{
    TRY(striping_lay_out(draft, writers, write_layout, output));
    TRY(replace_reserve(draft));
    H5File file;
    TRY(h5_open(H5_CHECKING_LAYOUT, draft, &file));
    output->fill(&file, output->contents);
    return h5_close(&file);
}

static void fill_rows(const char *draft, const H5Output *output, H5File *file)
{
    file->descriptor = open(draft, O_RDONLY | O_CLOEXEC);
    h5_refuse(file, file->descriptor < 0 ? path_failure(draft, "open") : OK);
    output->fill(file, output->contents);
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
}

static Status write_rows(World *world, const char *draft, const H5Output *output)
{
    H5File file;
    TRY(h5_open_to_write(world, draft, &file));
    fill_rows(draft, output, &file);

    /* Closing writes the file's first record again, which a disk that has just failed would refuse.
     * So after a failure the file stays open, until the process ends. */
    TRY(world_agree(world, file.status));
    return world_agree(world, h5_close(&file));
}

static Status check_rows(World *world, const char *draft, const H5Output *output)
{
    H5File file;
    TRY(h5_open_to_check(world, draft, &file));
    fill_rows(draft, output, &file);
    return world_agree(world, h5_close(&file));
}

static Status write_draft(World *world, const char *draft, const H5Output *output)
{
    TRY(world_agree(world, world->rank == 0 ? lay_out(draft, world->size, output) : OK));
    TRY(write_rows(world, draft, output));
    TRY(world_agree(world, path_sync(draft)));
    TRY(check_rows(world, draft, output));
    return output->sealed ? seal_write(world, draft) : OK;
}

Status h5_output(World *world, const H5Output *output)
{
    Path draft;
    TRY(replace_name_draft(world, output->path, draft));
    Status status = status_at(write_draft(world, draft, output), "%s", output->path);
    if (status) {
        status->code = EXIT_FAILED;  /* what is read back is not the user's input */
        world_forgo_finalize(world); /* HDF5 would close the file there, and crash */
    }
    return replace_conclude(
        world, draft, (Naming){output->path, output->previous, output->is_new, output->receipts},
        status);
}
