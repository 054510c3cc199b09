/* A run's folder. It holds a run if it has any file with a name that slabwise writes; the run is
 * slabwise's own, and may be overwritten, if its run.ini says so. */
#pragma once

#include "run/run.h"

#define RUN_FILE_NAME "run.ini"
#define SUMMARY_NAME "summary.json"
#define DIAGNOSTICS_NAME "diagnostics.csv"

Status folder_snapshot_path(const char *folder, int64_t number, Path path);

/* Collective. Refuses a folder or a trace file that the run may not write to. Changes nothing. */
Status folder_check(World *world, const RunSettings *settings, const char *input);

/* Collective. Creates or empties the folder, picking settings->dir if it is not set, and writes
 * run.ini. */
Status folder_claim(World *world, const char *command, RunSettings *settings,
                    const Options *options);
