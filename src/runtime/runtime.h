/* What all numerics compute with: this rank's device, its compute stream, and the link to the
 * other ranks' devices. */
#pragma once

#include "comm/exchange.h"
#include "device/timeline.h"

#include <math.h>

typedef struct {
    int device;
    RealList gpu_ids;
    int transport;
    int overlap;
    int64_t threads;
    double timeout;
    double link_latency;
    double link_bandwidth;
    int widest_simd;
} RuntimeSettings;

enum { OVERLAP_ON, OVERLAP_OFF };

/* What a command has without any options. */
static inline RuntimeSettings runtime_defaults(void)
{
    return (RuntimeSettings){
        .threads = -1, .timeout = NAN, .link_bandwidth = INFINITY, .widest_simd = SIMD_AVX512};
}

typedef struct {
    World *world;
    Placement placement;
    Device *device;
    Stream *compute;
    Comm *comm;
    Slowdown slowdown;
} Runtime;

/* Collective. Replaces `auto` and other defaults in the settings by what it chose. The runtime must
 * not move. Call runtime_close afterwards, also if this fails. */
Status runtime_open(World *world, RuntimeSettings *settings, Runtime *runtime);
void runtime_close(Runtime *runtime);

/* Collective. Replaces the Comm, which must have no exchanges left. After a failure the runtime can
 * only be closed. */
Status runtime_connect(Runtime *runtime, TransportKind transport);

/* Call before releasing memory that streams may still use. After a failure it first cancels
 * communication, which may be waiting for a rank that is gone. Passes `status` through. */
Status runtime_drain(Runtime *runtime, Status status);

/* Copies to or from device memory, and drains: `data` may be freed and `target` read at once. */
Status runtime_copy(Runtime *runtime, void *target, const void *data, int64_t bytes);

/* Waits for the compute stream. */
Status runtime_synchronize(Runtime *runtime);

/* Collective. Logs which rank has which device. */
Status runtime_introduce(Runtime *runtime);

typedef struct {
    char host[64];
    char device[96];
    int gpu;
    int threads;
    int gpu_sharers;
    int64_t device_peak_bytes;
    int64_t host_peak_bytes;
    int64_t bytes_sent;
} RankReport;

/* Collective. One report for each rank; free them afterwards. */
Status runtime_report(Runtime *runtime, RankReport **reports);

/* Queues a call on a stream as a span of computing. */
#define TRY_COMPUTE(stream, name, call)                                                            \
    do {                                                                                           \
        TRY(span_begin(stream, SPAN_COMPUTE, name));                                               \
        TRY(call);                                                                                 \
        TRY(span_end(stream));                                                                     \
    } while (0)
