#include "base/host.h"
#include "device/backend.h"

#include <stdlib.h>

struct StreamGraph {
    const Graphs *backend;
    void *handle;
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
    (*graph)->backend = backend;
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
    return graph->backend->launch(graph->handle, stream);
}

void graph_destroy(StreamGraph *graph)
{
    if (graph && graph->handle) {
        graph->backend->destroy(graph->handle);
    }
    free(graph);
}
