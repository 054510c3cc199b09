#include "io/trace.h"

#include "comm/world_mpi.h"
#include "io/receipts.h"
#include "io/replace.h"

#include <stdlib.h>
#include <string.h>

enum { LANE_LIMIT = 16 };

static const char OPENING[] = "{\"otherData\":{\"program\":\"slabwise\"},\"traceEvents\":[\n";

static const char *const KIND_NAMES[SPAN_KINDS] = {"compute", "communication", "exposed",
                                                   "io",      "io_exposed",    "step"};

/* Span and stream names are the program's own, and need no escaping. */
static void write_rank(FILE *out, int rank, const TracedSpan *spans, int64_t count)
{
    fprintf(out, "%s{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,", rank ? ",\n" : "", rank);
    fprintf(out, "\"args\":{\"name\":\"rank %d\"}}", rank);

    const char *lanes[LANE_LIMIT] = {0};
    for (const TracedSpan *span = spans; span < spans + count; span++) {
        int lane = 0;
        while (lane < LANE_LIMIT - 1 && lanes[lane] && strcmp(lanes[lane], span->lane) != 0) {
            lane++;
        }
        if (!lanes[lane]) {
            lanes[lane] = span->lane;
            fprintf(out,
                    ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%d,"
                    "\"args\":{\"name\":\"%s\"}}",
                    rank, lane, span->lane);
        }
        fprintf(out,
                ",\n{\"ph\":\"X\",\"name\":\"%s\",\"cat\":\"%s\",\"pid\":%d,\"tid\":%d,"
                "\"ts\":%.3f,\"dur\":%.3f}",
                span->name, KIND_NAMES[span->kind], rank, lane, 1e6 * span->start,
                1e6 * span->seconds);
    }
}

static Status write_all(World *world, FILE *out, Trace own, const int64_t *counts,
                        TracedSpan *buffer)
{
    fputs(OPENING, out);
    write_rank(out, 0, own.spans, own.count);
    for (int rank = 1; rank < world->size; rank++) {
        MPI_Request request;
        TRY_MPI(MPI_Irecv(buffer, TRACE_LIMIT * (int)sizeof *buffer, MPI_BYTE, rank, 0,
                          world->links->all, &request));
        TRY(world_await(world, &request, "another rank's trace"));
        write_rank(out, rank, buffer, counts[rank]);
    }
    fputs("\n]}\n", out);
    return OK;
}

static Status prepare(const char *draft, TracedSpan **buffer, FILE **out)
{
    TRY(ALLOCATE(*buffer, TRACE_LIMIT));
    return path_open_output(draft, out);
}

static Status send_own(World *world, Trace own)
{
    MPI_Request request;
    TRY_MPI(MPI_Issend(own.spans, (int)own.count * (int)sizeof *own.spans, MPI_BYTE, 0, 0,
                       world->links->all, &request));
    return world_await(world, &request, "rank 0 to take the trace");
}

static Status finish(const char *draft, const char *path, const char *receipts, Status written)
{
    FileChecksum checksum;
    written = written ? written : file_checksum_alone(draft, &checksum);
    written = written ? written : receipts_add(receipts, path, checksum);
    return replace_finish(draft, path, NULL, written);
}

Status trace_write(World *world, const char *path, const char *receipts, Trace own)
{
    TracedSpan *buffer = NULL;
    FILE *out = NULL;
    Path draft;
    int64_t *counts;
    TRY(replace_name_draft(world, path, draft));
    TRY(world_all_gather(world, &own.count, sizeof own.count, &counts));
    Status status = world_agree(world, world->rank == 0 ? prepare(draft, &buffer, &out) : OK);
    if (out) {
        status = status ? status : write_all(world, out, own, counts, buffer);
        status = finish(draft, path, receipts, status_first(status, path_close_output(path, out)));
    } else if (!status) {
        status = send_own(world, own);
    }
    free(counts);
    free(buffer);
    return world_agree(world, status);
}

bool trace_is_ours(const char *path)
{
    return path_starts_with(path, OPENING);
}
