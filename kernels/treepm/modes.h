/* Fourier transforms of periodic meshes, and kernels on their modes. A real mesh keeps the modes
 * from 0 to side / 2 along z, so a row of them has room for its reals too. None is normalised. */
#pragma once

#include "kernels/common/exact_sum.h"
#include "kernels/treepm/brick.h"

typedef struct __attribute__((aligned(8))) {
    float real;
    float imaginary;
} Mode;

FORMULA int row_modes(int side)
{
    return side / 2 + 1;
}

/* Transforms in place: of a batch of dense complex lines, or of a real cube of even side. The shape
 * alone decides their bits. */
typedef struct {
    int side;
    int lines; /* 0 for a cube */
    Mode *modes;
    void *plans; /* the back end's */
} Fft;

FORMULA int64_t fft_modes(const Fft *fft)
{
    return fft->side * (fft->lines ? fft->lines : (int64_t)fft->side * row_modes(fft->side));
}

typedef struct {
    Fft fft;
    bool is_forward;
    int lines; /* of a batch, the first so many matter */
} FftRun;

/* A real mesh may be folded along z, to half its memory. The sums of its two halves then give the
 * even modes along z, and their differences the odd ones. */
typedef struct {
    int halves; /* 2, or 1 if it is not folded */
    int parity;
} Fold;

/* A rank's part of a mesh, which has whole lines along one axis. */
typedef struct {
    int axis;
    Fold fold;
    Brick brick; /* of the modes that the fold has */
    int64_t pitch[2];
    Mode *modes;
} Pencil;

/* Some of those lines, while they are in the batch. */
typedef struct {
    Fft fft;
    Pencil pencil;
    int64_t first;
    int count;
} LineBatch;

FORMULA int64_t batch_modes(const LineBatch *batch)
{
    return (int64_t)batch->count * batch->fft.side;
}

typedef struct {
    LineBatch batch;
    bool to_batch;
    bool are_reals; /* in the pencil, which is then along z */
} LinesMove;

/* What depends on one component of a wave vector, for the influence function that gives the least
 * error in the force (Hockney and Eastwood 1988). */
typedef struct __attribute__((aligned(16))) {
    float wave;   /* in radians for each point */
    float along;  /* that, times what the mesh's gradient takes it for */
    float norm;   /* the mean square of that gradient */
    float window; /* undoes the smoothing by the clouds */
} Wave;

/* A function of the wave vector's length, from 0 to a little over that of the mesh's corner. */
enum { RADIAL_INTERVALS = 2048 };
#define LONGEST_WAVE (1.74 * M_PI)

/* The next three work on a batch of lines along x, transformed along all axes. */

/* From density to potential. */
typedef struct {
    LineBatch batch;
    const Wave *waves;
    const float *source; /* the potential's transform, times the squared wave number */
} ModesSolve;

enum { NO_AXIS = -1 };

/* Multiplies by i n_a / n^2 or by n_a n_b / n^2, where n counts waves across the box. With
 * amplitudes, it first draws the modes of a real Gaussian field; a mode's draw depends on the seed
 * and n, and not on the mesh. */
typedef struct {
    LineBatch batch;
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
    LineBatch batch;
    const float *aliases; /* for each wave: the cloud's squared transform, summed over those */
    Shell *shells;        /* from 0 to side / 2; added to */
} ModesBin;

/* Multiplies a cube's modes by a function that is even along each axis. */
typedef struct {
    Fft fft;
    const float *octant;
} CubeMultiply;
