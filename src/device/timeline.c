#include "device/timeline.h"

#include "base/host.h"
#include "device/backend.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* CUDA gives the time between events as a float, so starts are measured from a recent event. */
static const double ANCHOR_LIFE_SECONDS = 1;

typedef struct Span {
    Event *begin;
    Event *end;
    const char *name;
    const char *lane;
    SpanKind kind;
    bool counts;
    bool closed;
    uint64_t range;
    struct Span *next;
} Span;

struct Timeline {
    Device *device;
    Span *pending; /* oldest first */
    Span **pending_end;
    Span *spare;
    double seconds[SPAN_KINDS];
    HostPhase phase;
    double phase_began;
    double phase_seconds[HOST_PHASES];
    int64_t passed;
    const int64_t *in_line; /* nanoseconds, */
    int64_t in_line_seen;   /* and as last read */

    Event *anchor; /* NULL unless tracing */
    double anchor_time;
    double host_origin;
    TracedSpan *traced;
    int64_t count;
    int64_t capacity;
    bool cut_short;
};

Status timeline_create(Device *device, Timeline **timeline)
{
    TRY(ALLOCATE(*timeline, 1));
    (*timeline)->device = device;
    (*timeline)->phase_began = host_seconds();
    (*timeline)->pending_end = &(*timeline)->pending;
    return OK;
}

void timeline_destroy(Timeline *timeline)
{
    if (!timeline) {
        return;
    }
    *timeline->pending_end = timeline->spare;
    for (Span *span = timeline->pending, *next; span; span = next) {
        next = span->next;
        event_destroy(span->begin);
        event_destroy(span->end);
        free(span);
    }
    event_destroy(timeline->anchor);
    free(timeline->traced);
    free(timeline);
}

/* No phase waits for a copy to the writer; the next step does. */
static bool counts_now(const Timeline *timeline, SpanKind kind)
{
    return timeline->phase == PHASE_STEPS ||
           (timeline->phase == PHASE_OUTPUT && kind == SPAN_IO_EXPOSED);
}

static Status open_span(Stream *stream, SpanKind kind, const char *name)
{
    Timeline *timeline = stream->device->timeline;
    Span *span = timeline->spare;
    if (span) {
        timeline->spare = span->next;
    } else {
        TRY(ALLOCATE(span, 1));
    }
    *span = (Span){span->begin, span->end, name, stream->name, kind, counts_now(timeline, kind),
                   false,       0,         NULL};
    *timeline->pending_end = span;
    timeline->pending_end = &span->next;
    stream->open_span = span;

    if (!span->begin) {
        TRY(event_create(stream->device, &span->begin));
        TRY(event_create(stream->device, &span->end));
    }
    return event_record(span->begin, stream);
}

Status span_flush(Stream *stream)
{
    Span *span = stream->open_span;
    if (!span) {
        return OK;
    }
    stream->open_span = NULL;
    span->closed = true;
    return event_record(span->end, stream);
}

Status span_begin(Stream *stream, SpanKind kind, const char *name)
{
    if (!stream->open_span || stream->open_span->kind != kind ||
        stream->open_span->counts != counts_now(stream->device->timeline, kind)) {
        TRY(span_flush(stream));
        TRY(open_span(stream, kind, name));
    }
    const Backend *backend = stream->device->backend;
    stream->open_span->range = backend->range_begin ? backend->range_begin(name) : 0;
    return OK;
}

Status span_end(Stream *stream)
{
    const Device *device = stream->device;
    if (device->backend->range_end) {
        device->backend->range_end(stream->open_span->range);
    }
    bool may_go_on = stream->open_span->kind == SPAN_COMPUTE && !device->timeline->anchor;
    return may_go_on ? OK : span_flush(stream);
}

static Status keep(Timeline *timeline, const Span *span, double start, double seconds)
{
    if (timeline->count == TRACE_LIMIT) {
        timeline->cut_short = true;
        return OK;
    }
    TRY(RESERVE(timeline->traced, timeline->capacity, timeline->count + 1));
    TracedSpan *traced = &timeline->traced[timeline->count++];
    *traced = (TracedSpan){.kind = span->kind, .start = start, .seconds = seconds};
    snprintf(traced->name, sizeof traced->name, "%s", span->name);
    snprintf(traced->lane, sizeof traced->lane, "%s", span->lane);
    return OK;
}

static Status account_as(Timeline *timeline, Span span, SpanKind kind, double start, double seconds)
{
    span.kind = kind;
    timeline->seconds[kind] += span.counts ? seconds : 0;
    return timeline->anchor ? keep(timeline, &span, start, seconds) : OK;
}

static Status find_start(Timeline *timeline, Span *span, double *start)
{
    double after_anchor;
    TRY(event_seconds(timeline->anchor, span->begin, &after_anchor));
    *start = timeline->anchor_time + after_anchor;
    if (after_anchor > ANCHOR_LIFE_SECONDS) {
        Event *old = timeline->anchor;
        timeline->anchor = span->begin;
        timeline->anchor_time = *start;
        span->begin = old;
    }
    return OK;
}

static Status account(Timeline *timeline, Span *span)
{
    double seconds;
    double start = 0;
    TRY(event_seconds(span->begin, span->end, &seconds));
    TRY(timeline->anchor ? find_start(timeline, span, &start) : OK);
    if (span->kind != SPAN_IN_LINE) {
        return account_as(timeline, *span, span->kind, start, seconds);
    }
    TRY(account_as(timeline, (Span){.name = "wait", .lane = span->lane, .counts = span->counts},
                   SPAN_EXPOSED, start, seconds));
    return account_as(timeline,
                      (Span){.name = span->name, .lane = "exchange", .counts = span->counts},
                      SPAN_COMMUNICATION, start, seconds);
}

static void collect_in_line(Timeline *timeline)
{
    int64_t now = timeline->in_line ? __atomic_load_n(timeline->in_line, __ATOMIC_RELAXED) : 0;
    double seconds =
        timeline->phase == PHASE_STEPS ? 1e-9 * (double)(now - timeline->in_line_seen) : 0;
    timeline->passed += now != timeline->in_line_seen;
    timeline->in_line_seen = now;
    timeline->seconds[SPAN_COMPUTE] -= seconds;
    timeline->seconds[SPAN_COMMUNICATION] += seconds;
    timeline->seconds[SPAN_EXPOSED] += seconds;
}

void timeline_follow(Timeline *timeline, const int64_t *nanoseconds)
{
    collect_in_line(timeline);
    timeline->in_line = nanoseconds;
    timeline->in_line_seen = nanoseconds ? *nanoseconds : 0;
}

bool timeline_is_tracing(const Timeline *timeline)
{
    return timeline->anchor != NULL;
}

Status timeline_collect(Timeline *timeline)
{
    collect_in_line(timeline);
    while (timeline->pending && timeline->pending->closed) {
        Span *span = timeline->pending;
        bool done;
        TRY(event_poll(span->end, 0, &done));
        if (!done) {
            break;
        }
        TRY(account(timeline, span));
        timeline->passed++;
        timeline->pending = span->next;
        if (!timeline->pending) {
            timeline->pending_end = &timeline->pending;
        }
        span->next = timeline->spare;
        timeline->spare = span;
    }
    return OK;
}

DeviceProgress timeline_progress(const Timeline *timeline)
{
    DeviceProgress progress = {timeline->passed, NULL};
    const Span *span = timeline->pending;
    if (span && span->kind == SPAN_EXPOSED) {
        progress.exchange = span->name;
        span = span->next;
    }
    if (span && (span->kind == SPAN_COMMUNICATION || span->kind == SPAN_IN_LINE)) {
        progress.exchange = span->name;
    }
    return progress;
}

Status timeline_add_host(Timeline *timeline, SpanKind kind, const char *name, const char *thread,
                         double start, double end)
{
    bool counts = timeline->phase == PHASE_STEPS || kind != SPAN_IO_EXPOSED;
    return account_as(timeline, (Span){.name = name, .lane = thread, .counts = counts}, kind,
                      start - timeline->host_origin, end - start);
}

Status timeline_reset(Timeline *timeline)
{
    TRY(timeline_collect(timeline));
    memset(timeline->seconds, 0, sizeof timeline->seconds);
    timeline->count = 0;
    return OK;
}

double timeline_seconds(const Timeline *timeline, SpanKind kind)
{
    return timeline->seconds[kind];
}

void timeline_enter(Timeline *timeline, HostPhase phase)
{
    double now = host_seconds();
    collect_in_line(timeline);
    timeline->phase_seconds[timeline->phase] += now - timeline->phase_began;
    timeline->phase = phase;
    timeline->phase_began = now;
}

double timeline_phase_seconds(const Timeline *timeline, HostPhase phase)
{
    return timeline->phase_seconds[phase];
}

Status timeline_start_trace(Timeline *timeline, Stream *stream)
{
    TRY(event_create(timeline->device, &timeline->anchor));
    TRY(event_record(timeline->anchor, stream));
    TRY(event_synchronize(timeline->anchor));
    timeline->host_origin = host_seconds();
    return OK;
}

Trace timeline_trace(const Timeline *timeline)
{
    return (Trace){timeline->traced, timeline->count, timeline->cut_short};
}
