/* The CPU back end. Each stream is a thread with a queue, so that the calling thread is free to
 * drive MPI while kernels run, as it is with a GPU. */
#include "base/host.h"
#include "device/backend.h"
#include "device/counter.h"

#include <math.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

typedef struct Task {
    struct Task *next;
    HostTask *run; /* NULL ends the thread */
    bool sleeps;
    size_t bytes;
    alignas(max_align_t) char arguments[];
} Task;

/* Events outlive their stream, so a queue is freed with the last that refers to it. */
typedef struct {
    pthread_t thread;
    Device *device;
    int references;
    Task *head;         /* the task that ran last; the worker's */
    Task *tail;         /* the caller's */
    Task *captured;     /* a graph so far, */
    Task **capture_end; /* and its end; NULL if none is being made */
    Counter submitted;
    Counter completed;
} Queue;

typedef struct {
    Queue *queue;   /* NULL before the first record */
    int64_t ticket; /* the event is done when the queue has completed this many tasks */
    double time;
} Mark;

static void perform(const Task *task, Device *device)
{
    int busy = !task->sleeps;
    __atomic_fetch_add(&device->busy_streams, busy, __ATOMIC_RELAXED);
    task->run(task->arguments, device->threads);
    __atomic_fetch_sub(&device->busy_streams, busy, __ATOMIC_RELAXED);
}

static void *work(void *argument)
{
    Queue *queue = argument;
    for (bool more = true; more; counter_raise(&queue->completed)) {
        counter_await(&queue->submitted, queue->completed.value + 1, INFINITY);
        Task *task = queue->head->next;
        free(queue->head);
        queue->head = task;
        more = task->run != NULL;
        if (more) {
            perform(task, queue->device);
        }
    }
    return NULL;
}

static Status enqueue(Stream *stream, HostTask *task, bool sleeps, const void *arguments,
                      size_t bytes)
{
    Queue *queue = stream->handle;
    Task *entry;
    TRY(host_allocate(1, sizeof *entry + bytes, &entry));
    entry->run = task;
    entry->sleeps = sleeps;
    entry->bytes = bytes;
    memcpy(entry->arguments, arguments, bytes);
    if (queue->capture_end) {
        *queue->capture_end = entry;
        queue->capture_end = &entry->next;
        return OK;
    }
    queue->tail->next = entry;
    queue->tail = entry;
    counter_raise(&queue->submitted);
    return OK;
}

Status stream_submit(Stream *stream, HostTask *task, const void *arguments, size_t bytes)
{
    return enqueue(stream, task, false, arguments, bytes);
}

static void queue_let_go(Queue *queue)
{
    if (queue && --queue->references == 0) {
        free(queue->head);
        free(queue);
    }
}

static Status open_stream(Stream *stream, Priority priority)
{
    (void)priority; /* the threads of all streams run at once */
    Queue *queue;
    TRY(ALLOCATE(queue, 1));
    queue->device = stream->device;
    queue->references = 1;
    counter_start(&queue->submitted, stream->device);
    counter_start(&queue->completed, stream->device);

    Status status = ALLOCATE(queue->head, 1);
    queue->tail = queue->head;
    int error = status ? 0 : pthread_create(&queue->thread, NULL, work, queue);
    if (error) {
        status = failure("cannot start a thread: %s", strerror(error));
    }
    if (status) {
        queue_let_go(queue);
        return status;
    }
    stream->handle = queue;
    return OK;
}

static void close_stream(Stream *stream)
{
    Queue *queue = stream->handle;
    if (!queue) {
        return;
    }
    Status status = stream_submit(stream, NULL, "", 0);
    if (!status) {
        pthread_join(queue->thread, NULL);
        queue_let_go(queue);
    }
    status_free(status);
}

typedef struct {
    void *target;
    const void *source; /* NULL for zeros */
    size_t bytes;
} Fill;

static void run_fill(const void *arguments, int threads)
{
    (void)threads;
    const Fill *fill = arguments;
    if (fill->source) {
        memcpy(fill->target, fill->source, fill->bytes);
    } else {
        memset(fill->target, 0, fill->bytes);
    }
}

static Status copy(Stream *stream, void *target, const void *source, int64_t bytes)
{
    Fill fill = {target, source, (size_t)bytes};
    return stream_submit(stream, run_fill, &fill, sizeof fill);
}

static Status zero(Stream *stream, void *target, int64_t bytes)
{
    return copy(stream, target, NULL, bytes);
}

static void run_pause(const void *arguments, int threads)
{
    (void)threads;
    host_sleep_exactly(*(const double *)arguments);
}

static Status pause_for(Stream *stream, double seconds)
{
    return enqueue(stream, run_pause, true, &seconds, sizeof seconds);
}

static bool mark_await(const Mark *mark, double patience)
{
    return !mark->queue || counter_await(&mark->queue->completed, mark->ticket, patience);
}

static void run_wait(const void *arguments, int threads)
{
    (void)threads;
    mark_await(arguments, INFINITY);
}

static Status wait_for(Stream *stream, Event *event)
{
    const Mark *mark = event->handle;
    Mark now = {mark->queue, mark->ticket, 0};
    return mark_await(&now, 0) ? OK : enqueue(stream, run_wait, true, &now, sizeof now);
}

static Status open_event(Event *event)
{
    return host_allocate(1, sizeof(Mark), &event->handle);
}

static void close_event(Event *event)
{
    Mark *mark = event->handle;
    if (mark) {
        mark_await(mark, INFINITY); /* the queue still has to write its time */
        queue_let_go(mark->queue);
        free(mark);
    }
}

static void run_record(const void *arguments, int threads)
{
    (void)threads;
    **(double *const *)arguments = host_seconds();
}

static Status record(Event *event, Stream *stream)
{
    Mark *mark = event->handle;
    Queue *queue = stream->handle;
    double *time = &mark->time;
    TRY(stream_submit(stream, run_record, &time, sizeof time));
    queue->references++;
    queue_let_go(mark->queue);
    mark->queue = queue;
    mark->ticket = queue->submitted.value;
    return OK;
}

static Status poll_event(Event *event, double patience, bool *done)
{
    *done = mark_await(event->handle, patience);
    return OK;
}

static Status synchronize(Event *event)
{
    mark_await(event->handle, INFINITY);
    return OK;
}

static Status seconds_between(Event *earlier, Event *later, double *seconds)
{
    *seconds = ((const Mark *)later->handle)->time - ((const Mark *)earlier->handle)->time;
    return OK;
}

static Status begin_graph(Stream *stream)
{
    Queue *queue = stream->handle;
    queue->captured = NULL;
    queue->capture_end = &queue->captured;
    return OK;
}

static Status end_graph(Stream *stream, void **graph)
{
    Queue *queue = stream->handle;
    queue->capture_end = NULL;
    *graph = queue->captured;
    return OK;
}

static Status launch_graph(void *graph, Stream *stream)
{
    for (const Task *task = graph; task; task = task->next) {
        TRY(enqueue(stream, task->run, task->sleeps, task->arguments, task->bytes));
    }
    return OK;
}

static void destroy_graph(void *graph)
{
    for (Task *task = graph, *next; task; task = next) {
        next = task->next;
        free(task);
    }
}

static const Graphs GRAPHS = {begin_graph, end_graph, launch_graph, destroy_graph};

static Status open_cpu(Device *device)
{
    host_processor_name(device->name, sizeof device->name);
    return OK;
}

static Status memory_free(double *bytes)
{
    *bytes = 0;
    return OK;
}

static Status allocate(int64_t bytes, bool pinned, void **memory)
{
    (void)pinned;
    enum { CACHE_LINE = 64 };
    *memory = aligned_alloc(CACHE_LINE, (size_t)size_divide_up(bytes, CACHE_LINE) * CACHE_LINE);
    return *memory ? OK : host_exhausted((double)bytes);
}

static void release(void *memory, bool pinned)
{
    (void)pinned;
    free(memory);
}

const Backend CPU_BACKEND = {
    .open = open_cpu,
    .memory_free = memory_free,
    .allocate = allocate,
    .release = release,
    .sharing = &CPU_SHARING,
    .graphs = &GRAPHS,
    .stream_open = open_stream,
    .stream_close = close_stream,
    .copy = copy,
    .zero = zero,
    .pause = pause_for,
    .wait = wait_for,
    .event_open = open_event,
    .event_close = close_event,
    .record = record,
    .poll = poll_event,
    .synchronize = synchronize,
    .seconds = seconds_between,
};
