#include "driver/writer.h"

#include "base/host.h"
#include "comm/watchdog.h"
#include "device/counter.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* What is assumed of a disk until a write has been timed. */
static const double FIRST_WRITE_SECONDS = 0.1;
static const double FIRST_BYTES_PER_SECOND = 50e6;

/* A wait for a write may last longer than --timeout by the time that this rate would need. */
static const double LEAST_BYTES_PER_SECOND = 10e6;

typedef struct {
    Memory memory;
    char *data;
} Pinned;

typedef struct {
    WriteJob job; /* a task of NULL ends the thread */
    Pinned pinned;
    Event *copied;

    Status status; /* these three are the thread's until the job is completed */
    double began;
    double ended;
} Slot;

struct Writer {
    Runtime *runtime;
    const Lock *lock;
    Stream *stream;
    Event *ready;
    Slot slots[WRITER_SLOTS];
    Counter submitted;
    Counter completed;
    int64_t collected;

    World world;
    pthread_t thread;
    bool has_thread;
    atomic_bool failed;
    _Atomic double seconds_per_byte; /* of the slowest job */
};

static double copy_bytes(const WriteJob *job)
{
    double bytes = 0;
    for (int a = 0; a < job->array_count; a++) {
        bytes += job->arrays[a].bytes;
    }
    return bytes;
}

static void take_copy(Memory *memory, const WriteJob *job, Pinned *pinned)
{
    MEMORY_TAKE_IN(memory, IN_PINNED, pinned->data, copy_bytes(job));
}

void writer_count_memory(Memory *counter, const WriteJob *jobs, int job_count, int at_once)
{
    const WriteJob *largest = jobs;
    for (const WriteJob *job = jobs; job < jobs + job_count; job++) {
        largest = copy_bytes(job) > copy_bytes(largest) ? job : largest;
    }
    for (int slot = 0; slot < at_once; slot++) {
        take_copy(counter, largest, &(Pinned){0});
    }
}

static Status perform(Writer *writer, World *world, Slot *slot)
{
    Status status = device_attach_thread(writer->runtime->device);
    for (bool copied = false; !status && !copied;) {
        status = event_poll(slot->copied, 1, &copied);
    }
    slot->began = host_seconds();
    TRY(world_agree(world, status ? status : lock_check(writer->lock)));
    status = slot->job.task(world, slot->job.arguments);

    /* A folder that is moved in the middle of a job shows only as a file that has gone. */
    return status ? status_first(world_agree(world, lock_check(writer->lock)), status) : OK;
}

static void complete(Writer *writer, World *world, Slot *slot)
{
    slot->began = host_seconds();
    slot->status = writer->failed ? OK : perform(writer, world, slot);
    slot->ended = host_seconds();
    if (slot->status) {
        writer->failed = true;
    }
    writer->seconds_per_byte =
        fmax(writer->seconds_per_byte, (slot->ended - slot->began) / slot->job.file_bytes);
    counter_raise(&writer->completed);
}

static void *work(void *argument)
{
    Writer *writer = argument;
    for (int64_t number = 0;; number++) {
        counter_await(&writer->submitted, number + 1, INFINITY);
        Slot *slot = &writer->slots[number % WRITER_SLOTS];
        if (!slot->job.task) {
            return NULL;
        }
        complete(writer, &writer->world, slot);
    }
}

static Status create_parts(Writer *writer)
{
    Device *device = writer->runtime->device;
    TRY(stream_create(device, "output", PRIORITY_NORMAL, &writer->stream));
    TRY(event_create(device, &writer->ready));
    for (int s = 0; s < WRITER_SLOTS; s++) {
        writer->slots[s].pinned.memory.runtime = writer->runtime;
        TRY(event_create(device, &writer->slots[s].copied));
    }
    return OK;
}

Status writer_create(Runtime *runtime, const Lock *lock, Writer **created)
{
    TRY(ALLOCATE(*created, 1));
    Writer *writer = *created;
    World *world = runtime->world;
    writer->runtime = runtime;
    writer->lock = lock;
    counter_start(&writer->submitted, writer->runtime->device);
    counter_start(&writer->completed, writer->runtime->device);
    TRY(world_agree(world, create_parts(writer)));

    int64_t threaded = world->takes_threads;
    TRY(world_reduce(world, &threaded, 1, REDUCE_MIN));
    if (!threaded) {
        log_note(&world->log, "Files are written between steps: MPI takes no second thread.");
        return OK;
    }
    TRY(world_open_second(world, &writer->world));
    int error = pthread_create(&writer->thread, NULL, work, writer);
    writer->has_thread = !error;
    return world_agree(world, error ? failure("cannot start a thread: %s", strerror(error)) : OK);
}

static Slot *next_slot(Writer *writer)
{
    return &writer->slots[writer->submitted.value % WRITER_SLOTS];
}

void writer_destroy(Writer *writer)
{
    if (!writer) {
        return;
    }
    if (writer->has_thread) {
        next_slot(writer)->job.task = NULL;
        counter_raise(&writer->submitted);
        pthread_join(writer->thread, NULL);
    }
    world_close_second(&writer->world);
    stream_destroy(writer->stream);
    event_destroy(writer->ready);
    for (Slot *slot = writer->slots; slot < writer->slots + WRITER_SLOTS; slot++) {
        event_destroy(slot->copied);
        memory_release(&slot->pinned.memory);
        free(slot->job.arguments);
        status_free(slot->status);
    }
    free(writer);
}

typedef struct {
    char text[64];
} Description;

static Wait wait_for(const Writer *writer, const Slot *slot, Description *what)
{
    snprintf(what->text, sizeof what->text, "the %s to be written", slot->job.name);
    double allowance = slot->job.file_bytes / LEAST_BYTES_PER_SECOND;
    return (Wait){what->text, host_seconds(), watchdog_limit(writer->runtime->world) + allowance};
}

static Status collect_oldest(Writer *writer)
{
    Slot *slot = &writer->slots[writer->collected % WRITER_SLOTS];
    Timeline *timeline = writer->runtime->device->timeline;
    if (writer->completed.value <= writer->collected) {
        Description what;
        Wait wait = wait_for(writer, slot, &what);
        while (!counter_await(&writer->completed, writer->collected + 1, WATCHDOG_BRIEF_SECONDS)) {
            Status status = watchdog_check(writer->runtime->world, &wait);
            if (status) {
                writer->failed = true; /* a further job would find the runtime and the lock gone */
                return status;
            }
        }
        TRY(timeline_add_host(timeline, SPAN_IO_EXPOSED, "wait", "host", wait.since,
                              host_seconds()));
    }
    writer->collected++;
    Status status = slot->status;
    slot->status = OK;
    return status_first(status, timeline_add_host(timeline, SPAN_IO, slot->job.name, "writer",
                                                  slot->began, slot->ended));
}

static Status reserve(Writer *writer, Slot *slot, const WriteJob *job)
{
    /* Pinning is slow, so jobs that do not overlap hand one buffer on. */
    for (int s = 0; s < WRITER_SLOTS && !writer_is_busy(writer); s++) {
        Pinned other = writer->slots[s].pinned;
        if (other.memory.held.host > slot->pinned.memory.held.host) {
            writer->slots[s].pinned = slot->pinned;
            slot->pinned = other;
        }
    }
    Pinned *pinned = &slot->pinned;
    if (!pinned->data || copy_bytes(job) > pinned->memory.held.host) {
        memory_release(&pinned->memory);
        take_copy(&pinned->memory, job, pinned);
    }
    return memory_check(&pinned->memory);
}

/* The next step changes the arrays at once, so it waits for the copy. A second copy on the device
 * would spare it that, but cost a sixth more of the memory that limits a run's size. */
static Status fetch(Writer *writer, Slot *slot, const WriteJob *job)
{
    Stream *compute = writer->runtime->compute;
    TRY(span_flush(compute));
    TRY(event_record(writer->ready, compute));
    TRY(stream_wait(writer->stream, writer->ready));
    TRY(span_begin(writer->stream, SPAN_IO_EXPOSED, "copy out"));
    char *copy = slot->pinned.data;
    for (const DeviceArray *arrays = job->arrays; arrays < job->arrays + job->array_count;
         arrays++) {
        void *source;
        memcpy(&source, arrays->pointer, sizeof source);
        memcpy(arrays->pointer, &copy, sizeof copy);
        TRY(stream_copy(writer->stream, copy, source, (int64_t)arrays->bytes));
        copy += (int64_t)arrays->bytes;
    }
    TRY(span_end(writer->stream));
    TRY(event_record(slot->copied, writer->stream));
    return stream_wait(compute, slot->copied);
}

static Status write_in_line(Writer *writer, Slot *slot)
{
    World *world = writer->runtime->world;
    Description what;
    Wait wait = wait_for(writer, slot, &what);
    Alarm *alarm;
    TRY(watchdog_set_alarm(world, &wait, &alarm));
    counter_raise(&writer->submitted);
    complete(writer, world, slot);
    watchdog_clear_alarm(world, alarm);
    TRY(collect_oldest(writer));
    return timeline_add_host(writer->runtime->device->timeline, SPAN_IO_EXPOSED, "wait", "host",
                             slot->began, slot->ended);
}

Status writer_submit(Writer *writer, const WriteJob *job)
{
    if (writer->submitted.value - writer->collected == WRITER_SLOTS) {
        TRY(collect_oldest(writer));
    }
    Slot *slot = next_slot(writer);
    TRY(reserve(writer, slot, job));
    TRY(fetch(writer, slot, job));

    free(slot->job.arguments);
    slot->job = *job;
    slot->job.arguments = NULL;
    TRY(host_allocate(1, job->argument_bytes, &slot->job.arguments));
    memcpy(slot->job.arguments, job->arguments, job->argument_bytes);
    if (!writer->has_thread) {
        return write_in_line(writer, slot);
    }
    counter_raise(&writer->submitted);
    return OK;
}

Status writer_finish(Writer *writer)
{
    Status status = OK;
    for (int64_t left = writer->submitted.value - writer->collected; left > 0; left--) {
        status = status_first(status, collect_oldest(writer));
    }
    return status;
}

int64_t writer_job_count(const Writer *writer)
{
    return writer->submitted.value;
}

bool writer_is_busy(const Writer *writer)
{
    return writer->completed.value < writer->submitted.value;
}

bool writer_has_failed(const Writer *writer)
{
    return writer->failed;
}

bool writer_knows_disk(const Writer *writer)
{
    return writer->completed.value > 0;
}

double writer_forecast(const Writer *writer, double file_bytes)
{
    for (int64_t number = writer->completed.value; number < writer->submitted.value; number++) {
        file_bytes += writer->slots[number % WRITER_SLOTS].job.file_bytes;
    }
    return writer_knows_disk(writer) ? file_bytes * writer->seconds_per_byte
                                     : FIRST_WRITE_SECONDS + file_bytes / FIRST_BYTES_PER_SECOND;
}
