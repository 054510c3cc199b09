/* The parts of other ranks' trees that this rank's walks may need: a locally essential tree. Each
 * sender picks them, from the hulls and tolerances of the receiver's roots. */
#pragma once

#include "nbody/gravity/fmm/local_tree.h"

enum { GUEST_NODES, GUEST_SOURCES, GUEST_ARRAYS };

typedef struct {
    Grove *grove;
    Tally counts;
    Buffer exports;
    int64_t *table; /* on the device: the cuts, and later the offsets of the messages */

    /* For each rank, the two arrays' counts; and the offsets of those that leave. */
    int64_t *leaving;
    int64_t *arriving;
    int64_t *offsets;
    Transfer *transfers;
    Buffer out[GUEST_ARRAYS];
    Buffer in[GUEST_ARRAYS];
    Exchange *exchange;
} Guests;

/* Call guests_destroy afterwards, also if this fails, once the streams are idle. */
Status guests_create(Grove *grove, Guests *guests);
void guests_destroy(Guests *guests);

/* Collective. The first follows grove_build; after the second, the forest has its guests. */
Status guests_begin(Guests *guests);
Status guests_end(Guests *guests);
