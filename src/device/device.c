#include "device/device.h"

#include "device/backend.h"
#include "device/timeline.h"

#include <stdlib.h>

const char *const DEVICE_NAMES[] = {"auto", "gpu", "cpu", "check", NULL};

static Status open_device(Device *device)
{
    TRY(ALLOCATE(device->backend, 1));
    if (device->kind == DEVICE_GPU) {
        TRY(cuda_backend(device->backend));
    } else {
        *device->backend = device->kind == DEVICE_CHECK ? check_backend() : CPU_BACKEND;
    }
    TRY(device->backend->open(device));
    return timeline_create(device, &device->timeline);
}

Status device_create(DeviceKind kind, int gpu, int threads, Device **device)
{
    TRY(ALLOCATE(*device, 1));
    **device = (Device){.kind = kind, .gpu = gpu, .threads = threads};
    Status status = open_device(*device);
    if (status) {
        device_destroy(*device);
        *device = NULL;
    }
    return status;
}

void device_destroy(Device *device)
{
    if (!device) {
        return;
    }
    timeline_destroy(device->timeline);
    if (device->backend && device->backend->close) {
        device->backend->close(device);
    }
    free(device->backend);
    free(device);
}

Status device_attach_thread(Device *device)
{
    return device->backend->attach ? device->backend->attach(device) : OK;
}

bool device_occupies_host(const Device *device)
{
    return __atomic_load_n(&device->busy_streams, __ATOMIC_RELAXED) > 0;
}

Status device_memory_free(Device *device, double *bytes)
{
    return device->backend->memory_free(bytes);
}

Status device_allocate(Device *device, int64_t bytes, void *pointer)
{
    Allocation *allocation;
    TRY(ALLOCATE(allocation, 1));
    void *memory = NULL;
    Status status = device->backend->allocate(size_max(bytes, 1), false, &memory);
    if (status) {
        free(allocation);
        return status;
    }
    *allocation = (Allocation){memory, bytes, device->allocations};
    device->allocations = allocation;
    device->allocated_bytes += bytes;
    device->peak_bytes = size_max(device->peak_bytes, device->allocated_bytes);
    *(void **)pointer = memory;
    return OK;
}

void device_release(Device *device, void *memory)
{
    for (Allocation **link = &device->allocations; *link; link = &(*link)->next) {
        Allocation *allocation = *link;
        if (allocation->start == memory) {
            device->backend->release(memory, false);
            device->allocated_bytes -= allocation->bytes;
            *link = allocation->next;
            free(allocation);
            return;
        }
    }
}

Status device_allocate_pinned(Device *device, int64_t bytes, void *pointer)
{
    return device->backend->allocate(size_max(bytes, 1), true, pointer);
}

void device_release_pinned(Device *device, void *memory)
{
    if (memory) {
        device->backend->release(memory, true);
    }
}

bool device_pin(Device *device, void *memory, int64_t bytes)
{
    const int64_t least = 32 << 20; /* a smaller array may share its pages with others */
    return device->backend->pin && bytes > least && device->backend->pin(memory, bytes);
}

void device_unpin(Device *device, void *memory)
{
    device->backend->unpin(memory);
}

Status stream_create(Device *device, const char *name, Priority priority, Stream **stream)
{
    TRY(ALLOCATE(*stream, 1));
    **stream = (Stream){.device = device, .name = name};
    Status status = device->backend->stream_open(*stream, priority);
    if (status) {
        stream_destroy(*stream);
        *stream = NULL;
    }
    return status;
}

void stream_destroy(Stream *stream)
{
    if (stream) {
        stream->device->backend->stream_close(stream);
        free(stream);
    }
}

Status stream_copy(Stream *stream, void *target, const void *source, int64_t bytes)
{
    if (bytes == 0) {
        return OK;
    }
    Access accesses[] = {READS(source, bytes), WRITES(target, bytes)};
    TRY(stream_declare(stream, "copy", accesses, COUNT_OF(accesses)));
    return stream->device->backend->copy(stream, target, source, bytes);
}

Status stream_zero(Stream *stream, void *target, int64_t bytes)
{
    if (bytes == 0) {
        return OK;
    }
    TRY(stream_declare(stream, "zero", &WRITES(target, bytes), 1));
    return stream->device->backend->zero(stream, target, bytes);
}

Status stream_pause(Stream *stream, double seconds)
{
    return stream->device->backend->pause(stream, seconds);
}

Status stream_wait(Stream *stream, Event *event)
{
    return stream->device->backend->wait(stream, event);
}

Status stream_synchronize(Stream *stream)
{
    Event *event;
    TRY(event_create(stream->device, &event));
    Status status = event_record(event, stream);
    if (!status) {
        status = event_synchronize(event);
    }
    event_destroy(event);
    return status;
}

Status stream_declare(Stream *stream, const char *what, const Access *accesses, int count)
{
    const Backend *backend = stream->device->backend;
    return backend->declare ? backend->declare(stream, what, accesses, count) : OK;
}

static Status create_event(Device *device, bool is_timed, Event **event)
{
    TRY(ALLOCATE(*event, 1));
    **event = (Event){.device = device, .is_timed = is_timed};
    Status status = device->backend->event_open(*event);
    if (status) {
        event_destroy(*event);
        *event = NULL;
    }
    return status;
}

Status event_create(Device *device, Event **event)
{
    return create_event(device, true, event);
}

Status event_create_untimed(Device *device, Event **event)
{
    return create_event(device, false, event);
}

void event_destroy(Event *event)
{
    if (event) {
        event->device->backend->event_close(event);
        free(event);
    }
}

Status event_record(Event *event, Stream *stream)
{
    return event->device->backend->record(event, stream);
}

static Status check_doubt(const Device *device)
{
    return device->doubt.check ? device->doubt.check(device->doubt.context) : OK;
}

Status event_poll(Event *event, double patience, bool *done)
{
    TRY(event->device->backend->poll(event, patience, done));
    return check_doubt(event->device);
}

Status event_synchronize(Event *event)
{
    TRY(event->device->backend->synchronize(event));
    return check_doubt(event->device);
}

Status event_seconds(Event *earlier, Event *later, double *seconds)
{
    return earlier->device->backend->seconds(earlier, later, seconds);
}
