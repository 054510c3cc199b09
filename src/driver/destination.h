/* The files that a run writes under names of the user's choosing: its trace, and its output.
 * Unless --overwrite is given, it replaces only those for which it has a receipt. All calls but the
 * first are for rank 0. */
#pragma once

#include "driver/resume.h"
#include "driver/settings.h"
#include "driver/workload.h"
#include "io/file_checksum.h"

/* Of the file that has the output's name as the launch begins. */
typedef struct {
    bool is_given_up; /* by --overwrite, and has this checksum */
    FileChecksum checksum;
    bool is_own; /* of the run that is resumed */
} Standing;

/* Collective. */
Status destination_find_standing(World *world, const RunSettings *settings, const Resume *resume,
                                 const char *output, Standing *standing);

/* The folders between may not exist yet; the nearest that does must take new files. */
Status destination_check_writable(const char *name);

/* Refuses one that the run may not write. Changes nothing. */
Status destinations_check(const RunSettings *settings, const Resume *resume, Files files,
                          Standing output);

/* Creates their folders, and removes the drafts that killed launches have left. Gives a receipt for
 * what --overwrite gives up, and sets the output of a run that starts again aside. */
Status destinations_prepare(Log *log, const RunSettings *settings, const Resume *resume,
                            Files files, Standing output);
