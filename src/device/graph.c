#include "base/host.h"
#include "device/backend.h"

#include <stdlib.h>

struct StreamGraph {
    Device *device; /* NULL once it is dropped */
    void *handle;
    StreamGraph *next;
};

bool device_has_graphs(const Device *device)
{
    return device->backend->graphs != NULL;
}

Status graph_create(Stream *stream, Status (*queue)(void *context), void *context,
                    StreamGraph **graph)
{
    const Graphs *backend = stream->device->backend->graphs;
    TRY(ALLOCATE(*graph, 1));
    **graph = (StreamGraph){stream->device, NULL, stream->device->graphs};
    stream->device->graphs = *graph;
    Status status = backend->begin(stream);
    if (!status) {
        status = queue(context);
        status = status_first(status, backend->end(stream, &(*graph)->handle));
    }
    if (status) {
        graph_destroy(*graph);
        *graph = NULL;
    }
    return status;
}

Status graph_launch(const StreamGraph *graph, Stream *stream)
{
    return graph->device->backend->graphs->launch(graph->handle, stream);
}

static void drop(StreamGraph *graph)
{
    StreamGraph **link = &graph->device->graphs;
    while (*link != graph) {
        link = &(*link)->next;
    }
    *link = graph->next;
    if (graph->handle) {
        graph->device->backend->graphs->destroy(graph->handle);
    }
    *graph = (StreamGraph){0};
}

void graph_destroy(StreamGraph *graph)
{
    if (graph && graph->device) {
        drop(graph);
    }
    free(graph);
}

void device_drop_graphs(Device *device)
{
    while (device->graphs) {
        drop(device->graphs);
    }
}

bool graph_is_dropped(const StreamGraph *graph)
{
    return !graph->device;
}
