/* What --resume finds in the run's folder. Nothing here changes the folder. */
#pragma once

#include "driver/record.h"
#include "driver/relocation.h"
#include "driver/settings.h"

/* Start it zeroed, which also describes a run without --resume. */
typedef struct {
    Checkpoint *checkpoint; /* NULL if the run starts from its beginning */
    Record record;          /* the checkpoint's; without one, only the inputs */
    bool has_run_file;
    bool fell_back; /* the checkpoint is not the newest */
    bool replanned; /* results from after the checkpoint may not come again */
    Relocation relocation;
    double gpu_hours;
} Resume;

/* Collective. Opens the newest checkpoint that is whole, and fills in the options that the user
 * left out. Call resume_close afterwards, also if this fails. */
Status resume_open(World *world, const char *command, const char *folder, const Options *options,
                   Resume *resume);
void resume_close(Resume *resume);

/* Collective. Refuses changed physics. Call it when the workload has settled its options. */
Status resume_check(World *world, const char *folder, const Options *options, Resume *resume);
