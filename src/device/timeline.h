/* Where the time went, measured on the streams themselves by pairs of events.
 *
 * Spans are read back only once they are over, so measuring never makes the host wait. Each is
 * also an NVTX range on a GPU. Names must outlive the device. */
#pragma once

#include "device/device.h"

typedef enum {
    SPAN_COMPUTE,
    SPAN_COMMUNICATION,
    SPAN_EXPOSED, /* a stream stands still, waiting for an exchange */
    SPAN_IO,
    SPAN_IO_EXPOSED, /* the steps stand still, waiting for a file to be written */
    SPAN_STEP,       /* on the host: one step, or several that are taken together */
    SPAN_KINDS,
    SPAN_IN_LINE /* communication on the stream that needs it, and so exposed: it counts as both
                  */
} SpanKind;

/* What the host is at. Outside the steps its own time counts, and so the spans that it waits for
 * there do not: they are only traced. */
typedef enum { PHASE_STEPS, PHASE_SET_UP, PHASE_OUTPUT, PHASE_FINISH, HOST_PHASES } HostPhase;

enum { TRACE_LIMIT = 200000 }; /* spans kept on each rank */

typedef struct {
    char name[32];
    char lane[16]; /* the stream, or the thread of the host */
    SpanKind kind;
    double start; /* seconds since timeline_start_trace */
    double seconds;
} TracedSpan;

typedef struct {
    const TracedSpan *spans;
    int64_t count;
    bool cut_short;
} Trace;

Status timeline_create(Device *device, Timeline **timeline);
void timeline_destroy(Timeline *timeline);

/* Brackets work put on `stream`. A stream has one span open at a time.
 *
 * An event costs as much as a small kernel. So unless there is a trace to write, spans of
 * computing that follow each other are measured as one, which lasts until a span of another kind
 * begins or span_flush is called. */
Status span_begin(Stream *stream, SpanKind kind, const char *name);
Status span_end(Stream *stream);

/* Ends the merged span, if there is one. Call this before the host waits for `stream`. */
Status span_flush(Stream *stream);

/* Adds what a thread of the host did between two readings of host_seconds(). The name is copied. */
Status timeline_add_host(Timeline *timeline, SpanKind kind, const char *name, const char *thread,
                         double start, double end);

/* From now on, as much time as this count gains was not spent computing, though spans of computing
 * held it, but in line. A device may raise it at any time. NULL for none. */
void timeline_follow(Timeline *timeline, const int64_t *nanoseconds);

bool timeline_is_tracing(const Timeline *timeline);

/* Accounts for the spans that are over. Best called where the host would wait anyway. */
Status timeline_collect(Timeline *timeline);

/* What the device is at, as of the last timeline_collect. */
typedef struct {
    int64_t passed;       /* spans that are over */
    const char *exchange; /* that holds it up; NULL if it is at its own work */
} DeviceProgress;

DeviceProgress timeline_progress(const Timeline *timeline);

/* Forgets all spans so far, which must be over. */
Status timeline_reset(Timeline *timeline);

/* Of the spans collected so far. */
double timeline_seconds(const Timeline *timeline, SpanKind kind);

/* A timeline starts in PHASE_STEPS. */
void timeline_enter(Timeline *timeline, HostPhase phase);

/* On the host's clock, up to the last change of phase. */
double timeline_phase_seconds(const Timeline *timeline, HostPhase phase);

/* From now on, keep each span besides the totals. `stream` must be idle. */
Status timeline_start_trace(Timeline *timeline, Stream *stream);
Trace timeline_trace(const Timeline *timeline);
