/* The long-range force on a domain. Masses are assigned as integers, so the order of the particles
 * and of the halos changes no bit. In the order of the calls, all collective:
 *
 *     assign      the borrowed planes' masses set out for their ranks
 *     solve       they arrive; the transforms; the potential's halo sets out
 *     gather      it arrives, and is added to the forces */
#pragma once

#include "nbody/domain/planes.h"
#include "nbody/gravity/treepm/fourier.h"
#include "nbody/gravity/treepm/plane_halo.h"
#include "nbody/gravity/treepm/split.h"

typedef enum { FIELD_OF_MASS, FIELD_OF_POTENTIAL, MESH_FIELDS } MeshFieldKind;

typedef struct {
    PlaneHalo halo;
    int32_t *slots; /* the patch's */
    MeshPatch patch;
    Exchange *exchange;
} MeshField;

typedef struct {
    PlaneDomain *domain;
    Fourier fourier;
    Buffer planes; /* of the mass, and once that is transformed, of the potential */
    MeshField fields[MESH_FIELDS];
    int64_t planned_cuts; /* the domain's count of them */
    Wave *waves;
    float *source;
    Shell *shells; /* for the power spectrum */
    double self;
    double background;
} Mesh;

/* On the device of the fullest rank, with even slabs. */
void mesh_count_memory(Memory *memory, int side, int cells);

/* Adds the halos and the transposes of the busiest rank. */
Status mesh_add_step_cost(HaloShape shape, StepCost *cost);

/* Call mesh_destroy afterwards, also if this fails, once the streams are idle. */
Status mesh_create(PlaneDomain *domain, const ForceSplit *split, Mesh *mesh);
void mesh_destroy(Mesh *mesh);

/* Plans the halos again, if the cuts have moved. */
Status mesh_follow_cuts(Mesh *mesh);

Status mesh_assign(Mesh *mesh);
Status mesh_solve(Mesh *mesh);
Status mesh_gather(Mesh *mesh);

/* Collective, between two evaluations. In the run's units. Free the rows afterwards, also if this
 * fails. */
Status mesh_measure_power(Mesh *mesh, PowerTable *power);
