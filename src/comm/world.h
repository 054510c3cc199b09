/* The job's ranks, and what their hosts tell each other outside the streams: set-up, errors and
 * results. Every function here is collective, and waits no longer than watchdog.h allows. */
#pragma once

#include "base/log.h"
#include "base/sizes.h"
#include "comm/launcher.h"

typedef struct WorldLinks WorldLinks;

typedef struct Alarm Alarm;

/* What only the owner of the process may do. Without these, a call that cannot be polled has no
 * time limit, and NCCL refuses ranks that share a GPU. */
typedef struct {
    /* Unless it is cleared in time, an alarm prints `error` and ends the process. It takes `error`
     * over. */
    Status (*set_alarm)(double seconds, Status error, Alarm **alarm);
    void (*clear_alarm)(Alarm *alarm);
    bool (*is_terminating)(void);                                /* SIGTERM has come */
    Status (*set_variable)(const char *name, const char *value); /* unless it is set */
} ProcessHooks;

typedef struct {
    int rank;
    int size;
    int node; /* numbered from 0, in the order of their lowest ranks */
    int node_rank;
    int node_size;
    int nodes;
    double started;     /* on host_seconds() */
    bool takes_threads; /* a second thread may call MPI */
    int threads;        /* that this rank may use for work on the host; 0 for one */
    bool has_own_core;  /* so its waits need not sleep soon */
    Launcher launcher;
    const ProcessHooks *process; /* may be NULL */
    Log log;
    WorldLinks *links;
} World;

typedef struct {
    int node;
    int node_rank;
} Place;

/* Up to this many, about a node's worth, it is quickest for every rank to talk to every other. */
enum { FEW_RANKS = 8 };

typedef enum { REDUCE_SUM, REDUCE_MIN, REDUCE_MAX } Reduction;

/* The same ranks, for another thread. Its waits have no limit: the thread that waits for it keeps
 * watch. It knows nothing of nodes. Close it afterwards, also if this fails. */
Status world_open_second(const World *world, World *second);
void world_close_second(World *second);

/* Skips MPI_Finalize, after a failure that would make a library crash there. Every rank must
 * call it. */
void world_forgo_finalize(World *world);

/* Gives every rank the failure of the lowest rank that has one. Call it after any step that may
 * fail on some ranks only, and before the next collective. */
Status world_share_failure(World *world, Status status);

static inline Status world_agree(World *world, Status status)
{
    bool failed_here = status != OK;
    status = world_share_failure(world, status);
    if (failed_here && !status) {
        __builtin_unreachable(); /* tells static analysers that a failure stays one */
    }
    return status;
}

Status world_barrier(World *world);

/* Sums wrap modulo 2^64. */
Status world_reduce(World *world, int64_t *values, int count, Reduction reduction);
Status world_max_real(World *world, double *values, int count);

/* From `root` to all. At most 2 GiB. */
Status world_broadcast(World *world, void *data, int64_t bytes, int root);

/* Every rank's `bytes`, in rank order: of the whole job, or of this node. Free `*all` afterwards.
 */
Status world_all_gather(World *world, const void *own, int bytes, void *all);
Status world_all_gather_node(World *world, const void *own, int bytes, void *all);

/* The sum of the counts of the ranks before each, and last that of all. */
Status world_offsets(World *world, int64_t own, int64_t *offsets);

/* All-gather-v, in place. Rank r has filled in the items from offsets[r] to offsets[r + 1], and
 * gets the rest. At most 2 GiB in all. */
Status world_all_gather_v(World *world, void *data, int64_t item_bytes, const int64_t *offsets);

/* Tells each rank its entry of `own`, and leaves what each has for this one in `theirs`. Among more
 * than FEW_RANKS, a zero costs no message. */
Status world_swap_counts(World *world, const int64_t *own, int64_t *theirs);

/* The launcher started several processes, but MPI takes each for a job of its own. */
static inline bool world_is_scattered(const World *world)
{
    return world->size == 1 && world->launcher.size > 1;
}

/* The name and version of this MPI. Not collective. */
void world_describe_mpi(char *text, size_t bytes);

/* Whether this MPI takes pointers to GPU memory. Not collective. */
bool world_takes_gpu_memory(void);
