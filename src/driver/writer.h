/* Writes files while later steps run.
 *
 * A job's arrays leave the device on the writer's own stream, into pinned memory, and its thread
 * then writes the file. Jobs run in order, and after one fails the rest are dropped. Where MPI
 * takes no second thread, each job is written at once. */
#pragma once

#include "driver/lock.h"
#include "runtime/memory.h"

/* With this many jobs under way, the next waits. Snapshots and checkpoints often coincide. */
enum { WRITER_SLOTS = 2, JOB_ARRAY_LIMIT = 18 };

typedef struct Writer Writer;

/* Collective among the writers, on a World of their own. It must fail on all ranks or none. */
typedef Status WriteTask(World *world, const void *arguments);

typedef struct {
    void *pointer; /* to a pointer in the arguments, which is turned from the device to the copy */
    double bytes;
} DeviceArray;

typedef struct {
    const char *name; /* must outlive the device */
    double file_bytes;
    WriteTask *task;
    void *arguments; /* copied; host memory that they point to must not change */
    size_t argument_bytes;
    DeviceArray arrays[JOB_ARRAY_LIMIT];
    int array_count;
} WriteJob;

/* The pinned copies, if as many as `at_once` of these jobs may be under way. */
void writer_count_memory(Memory *counter, const WriteJob *jobs, int job_count, int at_once);

/* Collective. Each job first checks the lock. Call writer_destroy afterwards, also if this fails,
 * unless the writer is busy. */
Status writer_create(Runtime *runtime, const Lock *lock, Writer **created);
void writer_destroy(Writer *writer);

/* Collective. The arrays are copied as the compute stream's work so far leaves them, and later
 * work there may change them. This may return an earlier job's failure. */
Status writer_submit(Writer *writer, const WriteJob *job);

/* Collective. Waits for all jobs, and returns the failure if one has not been returned yet. */
Status writer_finish(Writer *writer);

/* Submitted so far; the same on all ranks. */
int64_t writer_job_count(const Writer *writer);

bool writer_is_busy(const Writer *writer);
bool writer_has_failed(const Writer *writer);

/* Whether it has timed a job. Until then its forecast is a cautious guess. */
bool writer_knows_disk(const Writer *writer);

/* How long the jobs under way, and then one of `file_bytes`, may take. */
double writer_forecast(const Writer *writer, double file_bytes);
