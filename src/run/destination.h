/* The files that a run writes under names of the user's choosing: its trace, and its output. For
 * rank 0. */
#pragma once

#include "run/resume.h"
#include "run/settings.h"
#include "run/workload.h"

/* The folders between may not exist yet; the nearest that does must take new files. */
Status destination_check_writable(const char *name);

/* Refuses one that the run may not write. Changes nothing. */
Status destinations_check(const RunSettings *settings, const Resume *resume, Files files);

/* Creates their folders, and removes drafts of the output that killed launches have left. */
Status destinations_prepare(const RunSettings *settings, Files files);
