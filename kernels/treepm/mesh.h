/* Kernels on a periodic mesh, and on its Fourier modes. Points are numbered with z fastest. */
#pragma once

#include "kernels/common/exact_sum.h"
#include "kernels/particles/particles.h"

/* Mesh planes that a particle touches, on either side of the nearest. */
enum { ASSIGN_REACH = 1, GATHER_REACH = 3 };

/* The planes of the mesh that a rank holds, in any order. */
typedef struct {
    int side;
    double points_per_length;
    int64_t planes;
    const int32_t *slots; /* where each plane of the mesh is among them */
} MeshPatch;

/* The total mass, in the integers of the mesh. */
#define MESH_TOTAL_MASS 0x1p62

/* Mass assignment by triangular-shaped clouds (TSC). */
typedef struct {
    int64_t count;
    MeshPatch patch;
    double mass_scale;
    const Particle *particles;
    int64_t *mass;
} MeshAssign;

/* The mass at each point over the mean, less 1. */
typedef struct {
    int64_t count;
    double mean;
    const int64_t *mass;
    float *contrast;
} MeshContrast;

/* Adds the potential and its fourth-order differences, through the same clouds. */
typedef struct {
    int64_t count;
    MeshPatch patch;
    float points_per_cell;
    float background; /* added to each potential */
    double self;      /* the same, for each unit of the particle's mass */
    const Particle *particles;
    const float *potential;
    Force *forces;
} MeshGather;

typedef struct __attribute__((aligned(8))) {
    float real;
    float imaginary;
} Mode;

/* The transforms of one batch, whose shape alone decides their bits. A batch of planes is
 * real[batch][side][side] and modes[batch][side][width]; one of rows is modes[side][batch][width].
 */
typedef struct {
    int side;
    int batch;
    int width; /* side / 2 + 1, and padding */
    float *real;
    Mode *modes;
    void *plans; /* the back end's */
} Fft;

static inline int64_t fft_reals(const Fft *fft)
{
    return (int64_t)fft->batch * fft->side * fft->side;
}

FORMULA int64_t fft_modes(const Fft *fft)
{
    return (int64_t)fft->batch * fft->side * fft->width;
}

/* Planes are transformed along y and z, and rows along x. None is normalised. */
typedef enum {
    FFT_PLANES_FORWARD,
    FFT_PLANES_BACKWARD,
    FFT_ROWS_FORWARD,
    FFT_ROWS_BACKWARD,
    FFT_KINDS
} FftKind;

typedef struct {
    Fft fft;
    FftKind kind;
} FftRun;

/* The line of modes along z of one row, in plane x, starts at first + x stride. */
typedef struct {
    int64_t first;
    int64_t stride;
} RowPlace;

/* Copies between the batch and the places where its lines are stored. */
typedef struct {
    Fft fft;
    bool to_batch;
    int first_plane;
    int rows; /* of the batch: `side` if it is of planes, or else `batch` */
    const RowPlace *places;
    Mode *store;
} ModesMove;

/* What depends on one component of a wave vector. */
typedef struct __attribute__((aligned(16))) {
    float wave;       /* in radians for each point */
    float difference; /* what the mesh's differences take that for */
    float window;     /* the cloud's squared transform, over `aliases` squared */
    float aliases;    /* the sum of that square over all aliases */
} Wave;

/* The next three work on a batch of rows, transformed along all axes. */

/* From density to long-range potential. */
typedef struct {
    Fft fft;
    int first_row;
    const Wave *waves;
    const float *source; /* a table over the wave vector's length */
    float entries_per_wave;
} ModesSolve;

enum { NO_AXIS = -1 };

/* Multiplies by i n_a / n^2 or by n_a n_b / n^2, where n counts waves across the box. With
 * amplitudes, it first draws the modes of a real Gaussian field; a mode's draw depends on the seed
 * and n, and not on the mesh. */
typedef struct {
    Fft fft;
    int first_row;
    int axes[2];
    const float *amplitudes; /* the root mean square for each n^2; may be NULL */
    int64_t seed;
} ModesDerive;

/* Of the modes whose n rounds to one number. */
typedef struct {
    int64_t modes;
    int64_t excess; /* the sum of n less that number, in units of 1 / SHELL_RESOLUTION */
    ExactSum power; /* without the cloud's window */
} Shell;

enum { SHELL_RESOLUTION = 1 << 24 };

typedef struct {
    Fft fft;
    int first_row;
    const Wave *waves;
    Shell *shells; /* from 0 to side / 2; added to */
} ModesBin;
