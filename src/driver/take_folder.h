/* Taking the run's folder: a launch locks it, checks it, and changes it only once the input has
 * proved good. */
#pragma once

#include "driver/destination.h"
#include "driver/lock.h"
#include "driver/resume.h"
#include "driver/workload.h"

typedef struct {
    World *world;
    RunSettings *settings;
    const Resume *resume;
    Files files;             /* as run_folder_check had them */
    Standing output;         /* likewise */
    Lock lock;               /* rank 0's */
    double run_file_seconds; /* that the disk took for run.ini */
} RunFolder;

/* All of these are collective. */

/* Locks the folder if it exists already, so that what is read from it stays true. */
Status run_folder_lock(RunFolder *run_folder);

/* Refuses a folder, a trace file or an output that the run may not write to. Changes nothing. */
Status run_folder_check(RunFolder *run_folder, const Options *options, Files files);

/* Creates the folder, picking settings->dir if it is not set, or empties it, or tidies it for a run
 * that goes on with so many snapshots written. Then it writes run.ini. */
Status run_folder_take(RunFolder *run_folder, const Record *record, const Options *options,
                       int64_t snapshots);

/* Warns if a disk has no room now for a checkpoint, or for the output that the user named. */
Status run_folder_check_room(RunFolder *run_folder, const Needs *needs);

/* Refuses a folder, the run's or the output's, that only some nodes see. */
Status run_folder_check_shared(RunFolder *run_folder);
