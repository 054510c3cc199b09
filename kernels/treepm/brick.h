/* Boxes of mesh points, and copies between the arrays that hold them. */
#pragma once

#include "kernels/common/portable.h"

/* On a periodic mesh it may reach past the faces. */
typedef struct {
    int first[3];
    int count[3];
} Brick;

FORMULA int64_t brick_volume(const Brick *brick)
{
    return (int64_t)brick->count[0] * brick->count[1] * brick->count[2];
}

/* Where a brick lies in an array. Its rows along z are dense. */
typedef struct {
    int64_t first;
    int64_t pitch[2]; /* along x and y */
} BrickPlace;

typedef struct {
    int count[3];
    BrickPlace places[2];
    bool negates; /* the words, as integers */
} BrickCopy;

/* Moves 32-bit words between two arrays. Places are numbered as the arrays are. */
typedef struct {
    int64_t count;
    const BrickCopy *copies;
    int64_t most_rows; /* of any one */
    uint32_t *arrays[2];
    int target; /* which of those */
    bool adds;  /* as integers. Only then may the copies' targets overlap */
} BricksCopy;

FORMULA uint32_t *brick_row(const BricksCopy *job, const BrickCopy *copy, int array, int x, int y)
{
    const BrickPlace *place = &copy->places[array];
    return job->arrays[array] + place->first + x * place->pitch[0] + y * place->pitch[1];
}
