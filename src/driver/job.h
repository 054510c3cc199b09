/* The Slurm job that a run may be part of. */
#pragma once

#include "driver/settings.h"

/* Collective. The seconds from the start of the process to the job's time limit; infinity outside a
 * job, with --wall-limit never, or if Slurm does not say. */
Status job_find_limit(World *world, const RunSettings *settings, double *seconds);

/* Writes, as comments of the next run.ini, the id of each job that has worked on this run. A job
 * that waits in the queue must still know its run after another launch has resumed it. */
void job_sign(const RunSettings *settings, FILE *out);

/* Collective. Does what --requeueable asks: names the folder, and resumes if this job has started
 * again and has signed that folder. */
Status job_adopt(World *world, const char *command, RunSettings *settings);

/* For rank 0. Tells the job script that asks, through $SLABWISE_STOP_REPORT, why this launch
 * stopped and whether it took a step. The exit code cannot: srun may replace it. */
Status job_report_stop(const char *reason, bool advanced);
