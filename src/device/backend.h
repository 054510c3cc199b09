/* What a back end provides. Only this folder and its tests include this; device.h describes
 * each call. */
#pragma once

#include "device/shared_memory.h"

struct Allocation {
    char *start;
    int64_t bytes;
    Allocation *next;
};

typedef struct {
    Status (*create)(int64_t bytes, SharedHandle *handle, char **memory);
    void (*destroy)(int64_t bytes, const SharedHandle *handle, char *memory);
    Status (*map)(int64_t bytes, const SharedHandle *handle, char **memory);
    void (*unmap)(int64_t bytes, char *memory);
} Sharing;

extern const Sharing CPU_SHARING;
extern const Sharing CUDA_SHARING; /* in builds with CUDA */

typedef struct {
    Status (*begin)(Stream *stream);
    Status (*end)(Stream *stream, void **graph);
    Status (*launch)(void *graph, Stream *stream);
    void (*destroy)(void *graph);
} Graphs;

struct Backend {
    Status (*open)(Device *device);
    Status (*memory_free)(double *bytes);
    Status (*allocate)(int64_t bytes, bool pinned, void **memory);
    void (*release)(void *memory, bool pinned);
    const Sharing *sharing;

    Status (*stream_open)(Stream *stream, Priority priority);
    void (*stream_close)(Stream *stream);
    Status (*copy)(Stream *stream, void *target, const void *source, int64_t bytes);
    Status (*zero)(Stream *stream, void *target, int64_t bytes);
    Status (*pause)(Stream *stream, double seconds);
    Status (*wait)(Stream *stream, Event *event);

    Status (*event_open)(Event *event);
    void (*event_close)(Event *event);
    Status (*record)(Event *event, Stream *stream);
    Status (*poll)(Event *event, double patience, bool *done);
    Status (*synchronize)(Event *event);
    Status (*seconds)(Event *earlier, Event *later, double *seconds);

    /* These may be NULL. */
    const Graphs *graphs;
    bool (*pin)(void *memory, int64_t bytes);
    void (*unpin)(void *memory);
    void (*close)(Device *device);
    Status (*attach)(Device *device);
    Status (*declare)(Stream *stream, const char *what, const Access *accesses, int count);
    uint64_t (*range_begin)(const char *name); /* a named range for a profiler */
    void (*range_end)(uint64_t range);
};

extern const Backend CPU_BACKEND;

Backend check_backend(void);

/* Fails in a build without CUDA. */
Status cuda_backend(Backend *backend);
