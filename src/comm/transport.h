/* What a transport provides, and the state that this folder's files share. */
#pragma once

#include "comm/exchange.h"

typedef enum {
    OPERATION_PLAN,
    OPERATION_REDUCE,
    OPERATION_ALL_GATHER,
    OPERATION_ALL_GATHER_V, /* among FEW_RANKS at most */
    OPERATION_BROADCAST
} OperationKind;

/* Of a plan. */
typedef enum { HALVES_BOTH, HALF_OF_SENDS, HALF_OF_RECEIVES } Halves;

typedef struct {
    OperationKind kind;
    const char *name;

    Transfer *transfers; /* of a plan */
    int *tags;           /* how many earlier transfers have the same peer and direction */
    int count;

    void *data; /* of a collective */
    int64_t bytes;
    Reduction reduction;
    bool is_bulk;
    int root;
    int64_t item_bytes;
    const int64_t *offsets;    /* of an all-gather-v */
    const int64_t *most_items; /* of an all-gather; may be NULL */
} Operation;

/* The bytes of a collective's data that come from a rank. */
Range operation_contribution(const Operation *operation, int rank, int ranks);

/* A transport runs one operation at a time, on the exchange stream or from the host. */
typedef struct {
    /* The probe uses each link within a node: no library has tested it, or it takes memory. */
    bool probes_all_pairs;
    bool has_halves;    /* a plan's sends may be queued in line before its receives */
    bool shares_graphs; /* as comm_shares_graphs */

    Status (*open)(Comm *comm); /* collective */
    void (*close)(Comm *comm);  /* also after a failure */
    /* After `close`, once all streams are idle. It is collective if `together`. May be NULL. */
    Status (*release)(Comm *comm, bool together);

    Status (*start)(Comm *comm, const Operation *operation);

    /* These three may be NULL. Whether the operation may be queued on the caller's stream: a
     * collective beside a plan on the exchange stream, or a short plan. */
    bool (*fits_in_line)(const Comm *comm, const Operation *operation);
    /* If it `is_timed`, the transport tells the timeline how long it took. */
    Status (*queue_in_line)(Comm *comm, const Operation *operation, Halves halves, Stream *stream,
                            bool is_timed);
    /* The name of an operation in line that may be waiting, or NULL. */
    const char *(*stalled)(const Comm *comm);

    /* NULL unless the host drives it; the host then sees an operation's data ready before it
     * starts. Done means that the rest, if there is any, is queued on the exchange stream. */
    Status (*advance)(Comm *comm, const Operation *operation, bool *done);

    /* Fails if work that is on the stream never will end. May be NULL. */
    Status (*check_health)(Comm *comm);
} Transport;

extern const Transport PEER_TRANSPORT;
extern const Transport MPI_TRANSPORT;
extern const Transport STAGED_TRANSPORT;
extern const Transport NCCL_TRANSPORT; /* in builds with NCCL, */
int nccl_version(void);                /* as is this */

struct Comm {
    World *world;
    const Placement *placement;
    Device *device;
    Stream *stream;
    Slowdown slowdown;

    TransportKind kind;
    const Transport *transport; /* NULL once closed */
    void *state;                /* the transport's */

    Exchange *queue;      /* begun and not yet done, oldest first */
    int handed_over;      /* to the exchange stream, and not yet ended */
    Exchange *in_line;    /* whose receives are yet to be queued */
    int (*listed)[2];     /* a plan's transfers so far, by peer and direction; zero between plans */
    Exchange *collective; /* with room for the transfers of a round of bruck.h */
    Event *reached;
    Event *forked;
    int64_t handovers;   /* so far */
    double limit;        /* of a wait during set-up, if the watchdog's own is longer */
    int64_t passed;      /* the device's progress, */
    double passed_at;    /* and when it was first seen */
    double unstalled_at; /* the transport was last seen not to be stalled */
    Traffic traffic;
};

/* One pause in a loop that has polled since `since`. Fails if other ranks hold it up for
 * too long. The time that the device spends on its own work does not count. */
Status comm_pause(Comm *comm, double since);

/* Collective, on several nodes: the bytes a second of the slowest link in a ring of them. */
Status comm_time_network(Comm *comm, double *rate);

/* Collective, on several nodes. Replaces a Comm by one of the next transport, if comm_is_outrun. */
Status comm_replace_if_outrun(Comm **comm);

/* Collective: sends known data by a plan and by collectives, and checks what arrives. */
Status comm_probe(Comm *comm);
