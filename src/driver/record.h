/* What the run itself keeps in a checkpoint, beside the workload's state. */
#pragma once

#include "driver/resume_check.h"
#include "driver/workload.h"

/* Start it zeroed. */
typedef struct {
    char *command;
    char *settings; /* the run's own options, as a run file */
    Inputs inputs;
    double gpu_hours;
} Record;

/* Call record_free afterwards, also if these fail. */
Status record_make(const char *command, const Options *options, Inputs inputs, Record *record);
Status record_read(Checkpoint *checkpoint, Record *record);
void record_free(Record *record);

/* The job that writes these contents, without its task. A plan's contents need no data. */
WriteJob record_job(CheckpointContents *contents);

/* Collective. Has a checkpoint of the workload written to the target's folder. The record must last
 * until the writer has finished. */
Status record_save(const Record *record, const Workload *workload, void *self,
                   const OutputTarget *target);
