/* The particle store: a system's bodies on the hosts and on the devices. Gravity solvers and
 * integrators borrow it.
 *
 * On the host each rank has a fixed run of the bodies, in the input's order. On the device they
 * have the layout that the gravity solver asks for:
 *
 *     arrays    the host's run, with an array for each field. The writer copies them as they lie
 *     sorted    records that migrate between ranks and are sorted in space; see sorted.h */
#pragma once

#include "kernels/particles/invariants.h"
#include "nbody/particles/active.h"
#include "nbody/particles/bodies.h"
#include "nbody/particles/masses.h"
#include "nbody/particles/sorted.h"
#include "runtime/needs.h"

typedef struct ParticleLayout ParticleLayout;
extern const ParticleLayout ARRAY_LAYOUT;
extern const ParticleLayout SORTED_LAYOUT;

/* What the kicks need for kernels/particles/step_watch.h. */
typedef struct {
    int64_t *worst;               /* on the device; NULL if the steps are not watched */
    double *earlier_acceleration; /* of the array layout */
    double least_acceleration;
    double least_softening;
    double last_drift;
} StepWatch;

/* What `host` has of the device's present bodies, besides their ids and masses. Each includes the
 * one before. A potential means nothing unless the last evaluation found it. */
typedef enum { HOST_HAS_NOTHING, HOST_HAS_STATE, HOST_HAS_FORCES } HostContents;

/* Lets the caller lend `host` to another thread. `wait` is collective, and may be NULL. */
typedef struct {
    Status (*wait)(void *context);
    void *context;
} HostReaders;

/* The sorted layout stashes its state in `host`. A download then swaps the two states. */
typedef enum { STASH_NONE, STASH_ON_HOST, STASH_ON_DEVICE } StashPlace;

typedef struct {
    Runtime *runtime;
    Memory *memory;
    const ParticleLayout *layout;
    Slabs slabs; /* of the hosts' runs */
    Bodies host;
    bool has_host_forces; /* the sorted layout takes those arrays when a download first asks */
    HostContents on_host;
    HostReaders readers;
    StashPlace stash_place;
    MassSurvey masses;
    int64_t *massive_before; /* the bodies with mass before each rank's run, and in all */
    ExactSum *sums;          /* on the device, for the invariants */

    /* Kicks and invariants add it in double. The stored forces are self-gravity alone, so that a
     * strong field costs them no digits. */
    ExternalField field;
    StepWatch watch;

    ParticleArrays arrays; /* the layout uses one of these two */
    SortedParticles sorted;
    Levels levels;
} ParticleStore;

static inline const Level *store_active(const ParticleStore *store)
{
    return &store->levels.of_depth[store->levels.depth];
}

/* In the array layout: this rank's run of the active bodies. */
static inline Range store_active_range(const ParticleStore *store)
{
    return slabs_elements(store_active(store)->slabs, store->runtime->world->rank);
}

/* What the fullest rank is expected to hold. */
typedef struct {
    Slabs slabs;
    DeviceKind device;       /* for the direct sum */
    PartitionKind partition; /* these three are of the sorted layout */
    double particles;
    double cells;
    double ghosts;   /* in a box, where its input has been counted */
    bool has_levels; /* of active.h */
    bool is_watched;
    char remark[REMARK_BYTES];
} StoreShape;

/* What a layout needs to keep a copy of the state. Start it zeroed, and release its memory
 * afterwards. */
typedef struct {
    Memory memory;
    void *state;
} Stash;

/* Counts a stash as lasting memory, since a stage's arrays may be taken while one is held. It
 * leaves out the host's forces. */
void store_count_memory(Memory *memory, const ParticleLayout *layout, StoreShape shape);

/* Leaves `host` for the caller to fill. Call store_destroy afterwards, also if this fails, once the
 * streams are idle. */
Status store_create(Memory *memory, const ParticleLayout *layout, Slabs slabs,
                    Softenings softenings, ParticleStore *store);
void store_destroy(ParticleStore *store);

/* Call after work that changes the device's bodies; or only their forces. */
static inline void store_outdate(ParticleStore *store, HostContents still_good)
{
    store->on_host = store->on_host < still_good ? store->on_host : still_good;
}

/* From here on, the kicks watch the steps. */
Status store_start_watch(ParticleStore *store);

/* Only queues its work. */
Status store_kick_drift(ParticleStore *store, KickDrift move, bool drifts);

/* The host's run as it lies on the device, but for the masses and ids. False if the layout has it
 * in another order. */
bool store_view(const ParticleStore *store, Bodies *view);

/* This rank's bodies on the device, in any order. */
BodyView store_device_view(const ParticleStore *store);

/* In the array layout: lists the places of this rank's active bodies of at least this mass, as
 * int64_t on the device. */
Status store_list_by_mass(ParticleStore *store, double least_mass, Buffer *places, int64_t *count);

/* The rest are collective. */

/* Surveys the masses, and puts `host` onto the device. */
Status store_upload(ParticleStore *store);

/* Brings at least this much to `host`, unless it is there. */
Status store_download(ParticleStore *store, HostContents wanted);

/* Every body is visited on one rank. */
Status store_visit_forces(ParticleStore *store, ForceVisitor *visit, void *context);

/* Gives every rank some bodies, whose global indices ascend, with their forces. */
Status store_find(ParticleStore *store, const int64_t *indices, int count, BodyForce *found);

/* Call before work on the device's bodies, which a download may have swapped for a stash. */
Status store_need_device(ParticleStore *store);

/* The totals of kernels/particles/invariants.h. The potential energy means nothing unless the
 * potentials are there. */
Status store_invariants(ParticleStore *store, double totals[INVARIANT_COUNT]);

/* This rank's part of the checksum of positions, velocities, masses and ids. Parts add up modulo
 * 2^64, however the bodies are cut. It fails if the state is not finite. */
Status store_checksum(ParticleStore *store, uint64_t *checksum);

/* These three are those of active.h. A survey finds the criterion's centres. It and a descent need
 * the active bodies' forces, and a descent and an ascent leave none. */
Status store_survey(ParticleStore *store, const StepCriterion *criterion, Demands *demands);
Status store_descend(ParticleStore *store, Descent descent);
Status store_ascend(ParticleStore *store);

/* The worst report of the watch so far; 0 for none. */
Status store_watch_report(ParticleStore *store, int64_t *worst);

/* An all-gather-v of one item for each of some bodies, whose global indices ascend. Each rank has
 * filled in those of its host's run. */
Status store_share_sample(const ParticleStore *store, const int64_t *indices, int count,
                          size_t item_bytes, void *items);

/* Only some layouts bring the accelerations back too. */
Status store_stash(ParticleStore *store, Stash *stash);
Status store_restore(ParticleStore *store, const Stash *stash, bool *has_forces);

/* In place of a restore. */
void store_drop_stash(ParticleStore *store);
