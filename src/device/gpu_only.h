/* What only a GPU has, and only the benchmarks use. Every release and destroy takes NULL. */
#pragma once

#include "device/device.h"

/* In bytes a second, from the memory's clock and the width of its bus. */
Status gpu_memory_bandwidth(const Device *device, double *bandwidth);

/* Memory that moves to whichever processor touches it, a few pages at a time. */
Status gpu_allocate_managed(int64_t bytes, void *pointer);
void gpu_release_managed(void *memory);

/* Moves it in bulk, to the stream's GPU or to the host. */
Status gpu_prefetch(Stream *stream, const void *memory, int64_t bytes, bool to_host);
