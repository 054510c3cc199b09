/* The check back end: the CPU's, plus a record of which stream read or wrote which bytes.
 *
 * Each stream, each event and the host carry a vector clock. Two accesses that overlap, one of
 * them a write, must be ordered by those clocks. That depends on the calls made and not on
 * timing, so a missing wait is found in every run. Like a fault on a GPU, it is reported when the
 * host next synchronizes, which lets all ranks reach the same point. */
#include "device/backend.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { STREAM_LIMIT = 32 };

/* How many pieces of work on each stream are known to have finished. */
typedef struct {
    int64_t ticks[STREAM_LIMIT];
} Clock;

typedef struct {
    Clock clock;
    int index;
} StreamRecord;

typedef struct {
    Access access;
    const char *what;
    const char *stream_name;
    int stream;
    int64_t tick;
} Visit;

typedef struct {
    Clock host;
    int streams;
    Visit *visits; /* those that the host does not yet know to be over */
    int64_t count;
    int64_t capacity;
    Status fault; /* the first since the host last synchronized */
} Record;

static void clock_merge(Clock *into, const Clock *other)
{
    for (int s = 0; s < STREAM_LIMIT; s++) {
        into->ticks[s] = size_max(into->ticks[s], other->ticks[s]);
    }
}

static Range addresses(const void *start, int64_t bytes)
{
    return (Range){(int64_t)(uintptr_t)start, bytes};
}

/* False for memory that is not the device's, which is the host's to keep in order. */
static bool check_bounds(Device *device, const Visit *visit)
{
    Record *record = device->record;
    Range touched = addresses(visit->access.start, visit->access.bytes);
    for (const Allocation *a = device->allocations; a; a = a->next) {
        int64_t inside = range_overlap(touched, addresses(a->start, a->bytes)).count;
        if (inside > 0 && inside < touched.count && !record->fault) {
            record->fault = failure("check: '%s' reaches %" PRId64 " bytes outside its buffer",
                                    visit->what, touched.count - inside);
        }
        if (inside > 0) {
            return true;
        }
    }
    return false;
}

static void check_order(Record *record, const Clock *clock, const Visit *visit)
{
    const Access *now = &visit->access;
    for (int64_t v = 0; v < record->count && !record->fault; v++) {
        const Visit *old = &record->visits[v];
        Range both = range_overlap(addresses(now->start, now->bytes),
                                   addresses(old->access.start, old->access.bytes));
        if (both.count > 0 && (now->writes || old->access.writes) &&
            old->tick > clock->ticks[old->stream]) {
            record->fault = failure(
                "check: '%s' on stream %s %s %" PRId64 " bytes that '%s' on stream %s "
                "%s, and no event orders the two",
                visit->what, visit->stream_name, now->writes ? "writes" : "reads", both.count,
                old->what, old->stream_name, old->access.writes ? "writes" : "reads");
        }
    }
}

static Status declare(Stream *stream, const char *what, const Access *accesses, int count)
{
    Record *record = stream->device->record;
    StreamRecord *own = stream->record;
    clock_merge(&own->clock, &record->host);
    int64_t tick = ++own->clock.ticks[own->index];

    for (int a = 0; a < count; a++) {
        Visit visit = {accesses[a], what, stream->name, own->index, tick};
        if (check_bounds(stream->device, &visit)) {
            check_order(record, &own->clock, &visit);
            TRY(RESERVE(record->visits, record->capacity, record->count + 1));
            record->visits[record->count++] = visit;
        }
    }
    return OK;
}

static Status record_event(Event *event, Stream *stream)
{
    *(Clock *)event->record = ((const StreamRecord *)stream->record)->clock;
    return CPU_BACKEND.record(event, stream);
}

static Status wait_for(Stream *stream, Event *event)
{
    clock_merge(&((StreamRecord *)stream->record)->clock, event->record);
    return CPU_BACKEND.wait(stream, event);
}

static Status synchronize(Event *event)
{
    TRY(CPU_BACKEND.synchronize(event));
    Record *record = event->device->record;
    clock_merge(&record->host, event->record);

    int64_t kept = 0;
    for (int64_t v = 0; v < record->count; v++) {
        if (record->visits[v].tick > record->host.ticks[record->visits[v].stream]) {
            record->visits[kept++] = record->visits[v];
        }
    }
    record->count = kept;

    Status fault = record->fault;
    record->fault = OK;
    return fault;
}

static Status open_check(Device *device)
{
    TRY(host_allocate(1, sizeof(Record), &device->record));
    return CPU_BACKEND.open(device);
}

static void close_check(Device *device)
{
    Record *record = device->record;
    if (record) {
        status_free(record->fault);
        free(record->visits);
        free(record);
    }
}

/* New memory holds NaNs, so that a read of what nothing wrote shows in the result. */
static Status allocate(int64_t bytes, bool pinned, void **memory)
{
    TRY(CPU_BACKEND.allocate(bytes, pinned, memory));
    memset(*memory, 0xff, (size_t)bytes);
    return OK;
}

static Status open_stream(Stream *stream, Priority priority)
{
    Record *record = stream->device->record;
    if (record->streams == STREAM_LIMIT) {
        return failure("check: more than %d streams", STREAM_LIMIT);
    }
    TRY(host_allocate(1, sizeof(StreamRecord), &stream->record));
    ((StreamRecord *)stream->record)->index = record->streams++;
    return CPU_BACKEND.stream_open(stream, priority);
}

static void close_stream(Stream *stream)
{
    CPU_BACKEND.stream_close(stream);
    free(stream->record);
}

static Status open_event(Event *event)
{
    TRY(host_allocate(1, sizeof(Clock), &event->record));
    return CPU_BACKEND.event_open(event);
}

static void close_event(Event *event)
{
    CPU_BACKEND.event_close(event);
    free(event->record);
}

Backend check_backend(void)
{
    Backend backend = CPU_BACKEND;
    backend.open = open_check;
    backend.close = close_check;
    backend.allocate = allocate;
    backend.stream_open = open_stream;
    backend.stream_close = close_stream;
    backend.wait = wait_for;
    backend.event_open = open_event;
    backend.event_close = close_event;
    backend.record = record_event;
    backend.synchronize = synchronize;
    backend.declare = declare;
    backend.graphs = NULL; /* a launch would declare nothing */
    return backend;
}
