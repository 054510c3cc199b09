#include "io/hdf5/trial.h"

#include "io/hdf5/h5_output.h"
#include "io/hdf5/h5_table.h"
#include "io/path.h"

#include <unistd.h>

enum { RANK_ROWS = 4096 };

ShortText trial_hdf5_version(void)
{
    unsigned parts[3] = {0};
    ShortText version = {"unknown"};
    if (H5get_libversion(&parts[0], &parts[1], &parts[2]) >= 0) {
        snprintf(version.text, sizeof version.text, "%u.%u.%u", parts[0], parts[1], parts[2]);
    }
    return version;
}

static void fill(H5File *file, const void *contents)
{
    const World *world = contents;
    Range rows = {(int64_t)world->rank * RANK_ROWS, RANK_ROWS};
    int64_t values[RANK_ROWS];
    for (int64_t i = 0; i < RANK_ROWS; i++) {
        values[i] = rows.first + i + 1;
    }
    H5Table table = {"/Trial", (int64_t)world->size * RANK_ROWS, 1, H5T_NATIVE_INT64, false};
    h5_write_table(file, &table, table.type, rows, values);
}

Status trial_write(World *world, const char *folder)
{
    Path path;
    int64_t process = getpid();
    TRY(world_broadcast(world, &process, sizeof process, 0));
    TRY(world_agree(world, path_format(path, "%s/slabwise-trial-%d.hdf5", folder, (int)process)));
    TRY(h5_output(world,
                  &(H5Output){.path = path, .fill = fill, .contents = world, .is_new = true}));
    return world_agree(world,
                       world->rank > 0 || unlink(path) == 0 ? OK : path_failure(path, "remove"));
}
