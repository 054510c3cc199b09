#include "io/h5_output.h"

#include "base/host.h"
#include "io/replace.h"
#include "io/seal.h"

#include <unistd.h>

/* Each draft has a name of its own. Open MPI takes a semaphore named after the file, which a job
 * that is killed, or another user's, would otherwise leave in the way. */
static Status name_draft(World *world, const char *path, Path draft)
{
    uint64_t token = (uint64_t)getpid() << 24 | ((uint64_t)(host_seconds() * 1e6) & 0xffffff);
    TRY(world_broadcast(world, &token, sizeof token, 0));
    return replace_own_draft_path(path, token, draft);
}

static Status read_back(const char *draft, const H5Output *output)
{
    H5File file;
    TRY(h5_open_to_check(draft, &file));
    output->fill(&file, output->contents);
    return h5_close(&file);
}

static Status write_draft(World *world, const char *draft, const H5Output *output)
{
    H5File file;
    TRY(world_agree(world, world->rank == 0 ? replace_reserve(draft, output->bytes) : OK));
    TRY(h5_create(world, draft, output->sealed ? SEAL_BYTES : 0, &file));
    output->fill(&file, output->contents);
    TRY(h5_close(&file));

    TRY(world_agree(world, path_sync(draft)));
    TRY(world_agree(world, read_back(draft, output)));
    return output->sealed ? seal_write(world, draft) : OK;
}

Status h5_output(World *world, const H5Output *output)
{
    Path draft;
    TRY(name_draft(world, output->path, draft));
    Status status = status_at(write_draft(world, draft, output), "%s", output->path);
    if (status) {
        status->code = EXIT_FAILED; /* what is read back is not the user's input */
    }
    if (world->rank == 0) {
        status = replace_finish(draft, output->path, output->previous, status);
    }
    return world_agree(world, status);
}
