/* The peer transport's protocol. docs/reference/running.md says when it is used.
 *
 * Each rank has a mailbox in its device's memory, which the others have mapped. A message is dealt
 * out over stripes, a piece to each in a round. For each stripe and peer there is a channel: a ring
 * of slots in the receiver's mailbox, and counts of the pieces that have been put in and taken out.
 * In each round a rank
 *
 *     pushes    waits for a free slot, writes the piece into it, and raises the peer's `arrived`
 *     pulls     waits for its own `arrived`, copies the piece out, and raises the peer's `taken`
 *
 * All pushes of a round come before its pulls, and wait only for pulls of earlier rounds, so there
 * is no deadlock. A count has one writer and is read only where it lies: links need carry nothing
 * but stores. The counts stay on the device, so a job can be queued any number of times. */
#pragma once

#include "base/sizes.h"
#include "kernels/common/portable.h"

enum { PEER_RANKS = 32, PEER_SLOTS = 2 };

typedef struct {
    uint64_t arrived; /* these two are the peer's to write */
    uint64_t taken;
    uint64_t sent;
    uint64_t received;
} PeerChannel;

#define PEER_BEAT_SECONDS 0.02

/* In pinned host memory. A wait that is cancelled or too long gives up, and leaves the data
 * undefined. Later jobs then send nothing. */
typedef struct {
    int64_t is_cancelled;
    int64_t beats;       /* the host's measure of time, which stands still while it is suspended */
    int64_t lost_peer;   /* 1 more than a rank for which a wait has given up */
    const char *stalled; /* the name of a job that is in a long wait just now */
    int64_t nanoseconds; /* that the timed jobs have taken */
} PeerControl;

/* What a GPU keeps at hand. With the first three, a timed job finds its slowest warp's time. */
typedef struct {
    unsigned long long longest;
    unsigned long long total;
    unsigned finished;
    bool has_given_up;
} PeerState;

typedef enum { PEER_COPY, PEER_SUM, PEER_MIN, PEER_MAX } PeerMerge;

/* No bytes for none. */
typedef struct {
    char *data;
    int64_t bytes;
} PeerMessage;

/* A mailbox has all its channels, its state, and then the slots. */
typedef struct {
    int ranks;
    int stripes;
    int64_t slot_bytes;
} PeerLayout;

typedef struct {
    PeerLayout layout;
    int rank;
    int first_stripe; /* jobs that may run at the same time have stripes of their own */
    int stripes;
    PeerMerge merge; /* but for a copy, all that is received goes to the same int64_t values */
    const int64_t *most_items; /* on the device, or NULL: messages end after so many items */
    int64_t item_bytes;
    bool is_in_line;  /* so no other kernel needs room beside it */
    bool is_timed;    /* no two such jobs may run at once */
    const char *name; /* on the host */
    double patience;  /* seconds for one wait, by the beats */
    double longest;   /* and by the clock */
    PeerControl *control;
    char *mailbox[PEER_RANKS];
    PeerMessage send[PEER_RANKS];
    PeerMessage receive[PEER_RANKS];
} PeerJob;

FORMULA int64_t peer_header_bytes(PeerLayout layout)
{
    const int64_t page = 4096;
    int64_t channels = (int64_t)sizeof(PeerChannel) * layout.stripes * layout.ranks;
    return ((channels + (int64_t)sizeof(PeerState)) / page + 1) * page;
}

FORMULA int64_t peer_mailbox_bytes(PeerLayout layout)
{
    return peer_header_bytes(layout) +
           layout.slot_bytes * PEER_SLOTS * layout.stripes * layout.ranks;
}

/* In the mailbox of `owner`, for its traffic with `other`. */
FORMULA PeerChannel *peer_channel(const PeerJob *job, int owner, int other, int stripe)
{
    return (PeerChannel *)job->mailbox[owner] + (job->first_stripe + stripe) * job->layout.ranks +
           other;
}

FORMULA PeerState *peer_state(const PeerJob *job)
{
    return (PeerState *)(job->mailbox[job->rank] + peer_header_bytes(job->layout)) - 1;
}

/* For the piece with this number, counted from the channel's first. */
FORMULA char *peer_slot(const PeerJob *job, int receiver, int sender, int stripe, uint64_t number)
{
    int64_t channel = (job->first_stripe + stripe) * job->layout.ranks + sender;
    return job->mailbox[receiver] + peer_header_bytes(job->layout) +
           (channel * PEER_SLOTS + (int64_t)(number % PEER_SLOTS)) * job->layout.slot_bytes;
}

FORMULA PeerMessage peer_shortened(const PeerJob *job, PeerMessage message)
{
    int64_t most = job->most_items ? *job->most_items * job->item_bytes : message.bytes;
    message.bytes = most < message.bytes ? most : message.bytes;
    return message;
}

/* How a message is dealt out. Both its ranks find the same from its length. */
typedef struct {
    int stripes;
    int64_t piece_bytes;
} PeerCut;

FORMULA PeerCut peer_cut(const PeerJob *job, int64_t bytes)
{
    const int64_t unit = 4096;
    int64_t units = (bytes + unit - 1) / unit;
    PeerCut cut = {units < job->stripes ? (int)units : job->stripes, job->layout.slot_bytes};
    if (bytes < cut.piece_bytes * job->stripes) {
        cut.piece_bytes = unit * (((int)units + job->stripes - 1) / job->stripes);
    }
    return cut;
}

/* No bytes once the stripe has had its last, or if the message does not use it. */
FORMULA PeerMessage peer_piece(PeerMessage message, PeerCut cut, int stripe, int64_t round)
{
    int64_t first = (round * cut.stripes + stripe) * cut.piece_bytes;
    PeerMessage piece = {message.data, 0};
    if (stripe < cut.stripes && first < message.bytes) {
        piece.data += first;
        piece.bytes =
            message.bytes - first < cut.piece_bytes ? message.bytes - first : cut.piece_bytes;
    }
    return piece;
}

/* Sums wrap modulo 2^64, so their order does not matter. */
FORMULA int64_t peer_merged(PeerMerge merge, int64_t own, int64_t theirs)
{
    return merge == PEER_SUM                       ? (int64_t)((uint64_t)own + (uint64_t)theirs)
           : (merge == PEER_MIN) == (theirs < own) ? theirs
                                                   : own;
}
