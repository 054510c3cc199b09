/* Memory, streams and events, alike on every back end.
 *
 * Work put on a stream runs later, in order. Only events order one stream against another, and
 * only event_synchronize and stream_synchronize order the host against a stream. One thread makes
 * all of these calls, but for those that say otherwise. Every destroy and release takes NULL. */
#pragma once

#include "base/sizes.h"
#include "device/simd.h"

typedef enum { DEVICE_AUTO, DEVICE_GPU, DEVICE_CPU, DEVICE_CHECK } DeviceKind;

extern const char *const DEVICE_NAMES[];

typedef struct Backend Backend;
typedef struct Timeline Timeline;
typedef struct Allocation Allocation;
typedef struct StreamGraph StreamGraph;

/* Work on a stream may give up a wait for another process, and then leaves undefined data. While
 * that can happen, every wait of the host ends with this check. Any thread may make it. */
typedef struct {
    Status (*check)(void *context);
    void *context;
} Doubt;

typedef struct {
    Backend *backend;
    DeviceKind kind;
    int gpu;
    char name[96];
    bool slow_double;    /* a GPU whose FP64 has an eighth of its FP32's rate, or less */
    int multiprocessors; /* of a GPU, or of this process's share of it */
    int threads;         /* that a CPU kernel may use */
    Simd simd;           /* that a CPU kernel may use; plain until the owner sets it */
    int busy_streams;    /* CPU streams that are inside a kernel or a copy; accessed atomically */
    Timeline *timeline;
    Doubt doubt; /* zero for none */
    StreamGraph *graphs;
    Allocation *allocations;
    int64_t allocated_bytes;
    int64_t peak_bytes;
    void *record; /* the check back end's */
} Device;

typedef struct {
    Device *device;
    const char *name;
    void *handle;           /* the back end's */
    void *record;           /* the check back end's */
    struct Span *open_span; /* the timeline's */
} Stream;

typedef struct {
    Device *device;
    void *handle;
    void *record;
    bool is_timed;
} Event;

/* `kind` is not DEVICE_AUTO. `gpu` indexes the list of gpu_list. */
Status device_create(DeviceKind kind, int gpu, int threads, Device **device);
void device_destroy(Device *device);

/* Makes the device current on another thread. A CUDA-aware MPI needs that of each thread that
 * calls it, since any call may advance any transfer. */
Status device_attach_thread(Device *device);

/* Whether the device is working on the host's cores just now. A thread that waits must not yield
 * then: the kernel would keep the core for milliseconds, and a sleeper mostly gets it back sooner.
 * Any thread may ask. */
bool device_occupies_host(const Device *device);

/* Free bytes of a GPU's own memory; 0 where the device's memory is the host's. */
Status device_memory_free(Device *device, double *bytes);

/* Memory with no defined contents, stored through `pointer`. Only streams may touch it. */
Status device_allocate(Device *device, int64_t bytes, void *pointer);
void device_release(Device *device, void *memory);

/* Host memory that streams copy to and from without blocking the host. */
Status device_allocate_pinned(Device *device, int64_t bytes, void *pointer);
void device_release_pinned(Device *device, void *memory);

/* Makes ordinary memory like that, where it matters and the system allows it. Returns whether it
 * did; such memory must be unpinned before it is freed. */
bool device_pin(Device *device, void *memory, int64_t bytes);
void device_unpin(Device *device, void *memory);

typedef enum { PRIORITY_NORMAL, PRIORITY_HIGH } Priority;

/* Destroying a stream waits for its work, so do it before releasing what that work uses. */
Status stream_create(Device *device, const char *name, Priority priority, Stream **stream);
void stream_destroy(Stream *stream);

/* Between any two of device, pinned and ordinary memory. */
Status stream_copy(Stream *stream, void *target, const void *source, int64_t bytes);
Status stream_zero(Stream *stream, void *target, int64_t bytes);

/* Holds later work back for this long, without using the device or a core meanwhile. */
Status stream_pause(Stream *stream, double seconds);

/* Later work on `stream` waits for what `event` marked when this call was made. */
Status stream_wait(Stream *stream, Event *event);
Status stream_synchronize(Stream *stream);

Status event_create(Device *device, Event **event);
/* One that only orders work, and costs a GPU less. */
Status event_create_untimed(Device *device, Event **event);
void event_destroy(Event *event);

/* Marks all work so far on `stream`. */
Status event_record(Event *event, Stream *stream);

/* Waits at most `patience` seconds. The check back end does not count this as ordering.
 * An attached thread may call it while no other records the event. */
Status event_poll(Event *event, double patience, bool *done);
Status event_synchronize(Event *event);

/* Between two timed events that are done. */
Status event_seconds(Event *earlier, Event *later, double *seconds);

/* Work that is captured once, and launched any number of times: a CUDA graph, or a list of tasks.
 * The check back end has none. A graph may be destroyed while it runs. */
bool device_has_graphs(const Device *device);

/* Captures what `queue` puts on the stream, without running it. That must involve no event. */
Status graph_create(Stream *stream, Status (*queue)(void *context), void *context,
                    StreamGraph **graph);
Status graph_launch(const StreamGraph *graph, Stream *stream);
void graph_destroy(StreamGraph *graph);

/* Empties all its graphs, whose owners must still destroy them. */
void device_drop_graphs(Device *device);
bool graph_is_dropped(const StreamGraph *graph);

typedef struct {
    const void *start;
    int64_t bytes;
    bool writes;
} Access;

#define READS(start, bytes) ((Access){start, bytes, false})
#define WRITES(start, bytes) ((Access){start, bytes, true})

/* Tells the check back end what the next piece of work on `stream` touches. */
Status stream_declare(Stream *stream, const char *what, const Access *accesses, int count);

typedef void HostTask(const void *arguments, int threads);

/* CPU back ends only: runs `task` on the stream's thread, with a copy of the arguments. */
Status stream_submit(Stream *stream, HostTask *task, const void *arguments, size_t bytes);
