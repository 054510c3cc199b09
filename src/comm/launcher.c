#include "comm/launcher.h"

#include "base/quantity.h"

#include <limits.h>
#include <stdlib.h>

/* Innermost first: the ranks of an mpirun inside a job also inherit srun's variables. */
static const struct {
    const char *name;
    const char *mark;
    const char *rank;
    const char *size;
} LAUNCHERS[] = {
    [LAUNCHER_OPEN_MPI] = {"Open MPI's mpirun", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK",
                           "OMPI_COMM_WORLD_SIZE"},
    [LAUNCHER_HYDRA] = {"MPICH's or Intel's mpiexec", "MPI_LOCALNRANKS", "PMI_RANK", "PMI_SIZE"},
    [LAUNCHER_SRUN] = {"srun", "SLURM_STEP_ID", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

static int number_in(const char *variable, int fallback)
{
    const char *text = getenv(variable);
    int64_t number;
    return text && parse_count(text, &number) && number <= INT_MAX ? (int)number : fallback;
}

Launcher launcher_find(void)
{
    for (LauncherKind kind = LAUNCHER_OPEN_MPI; kind <= LAUNCHER_SRUN; kind++) {
        if (getenv(LAUNCHERS[kind].mark)) {
            return (Launcher){kind, LAUNCHERS[kind].name, number_in(LAUNCHERS[kind].rank, 0),
                              number_in(LAUNCHERS[kind].size, 1)};
        }
    }
    return (Launcher){LAUNCHER_NONE, "no launcher", 0, 1};
}
