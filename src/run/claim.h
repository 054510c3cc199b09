/* How a launch comes by its folder: lock, check, and only when the input has proved good, take. */
#pragma once

#include "run/lock.h"
#include "run/resume.h"

typedef struct {
    World *world;
    RunSettings *settings;
    const Resume *resume;
    Lock lock;               /* rank 0's */
    double run_file_seconds; /* that the disk took for run.ini */
} Claim;

/* All of these are collective. */

/* Locks the folder if it exists already, so that what is read from it stays true. */
Status claim_lock(Claim *claim);

/* Refuses a folder or a trace file that the run may not write to. Changes nothing. */
Status claim_check(Claim *claim, const char *input);

/* Creates the folder, picking settings->dir if it is not set, or empties it, or tidies it for a run
 * that goes on with so many snapshots written. Then it writes run.ini. */
Status claim_take(Claim *claim, const Record *record, const Options *options, int64_t snapshots);

/* Warns if the disk has no room for a checkpoint now. */
void claim_check_room(Claim *claim, double checkpoint_bytes);

/* Refuses a folder that only some nodes see. */
Status claim_check_shared(Claim *claim);
