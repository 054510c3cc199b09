/* What the launcher says of this process, whether or not this program's MPI understands it. */
#pragma once

typedef enum { LAUNCHER_NONE, LAUNCHER_OPEN_MPI, LAUNCHER_HYDRA, LAUNCHER_SRUN } LauncherKind;

typedef struct {
    LauncherKind kind;
    const char *name;
    int rank;
    int size;
} Launcher;

/* Call it before MPI starts, which may set some of the same variables. */
Launcher launcher_find(void);
