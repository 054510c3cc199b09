/* Powers of an inverse distance from its square, for the pair kernels. Those that a caller leaves
 * unused cost nothing. */
#pragma once

#include <cuda_runtime.h>
#include <math.h>

template <typename Number>
struct Inverse {
    Number distance;
    Number squared;
    Number cubed;
};

static __device__ __forceinline__ Inverse<float> invert(float squared)
{
    float estimate;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(squared));
    return {estimate, estimate * estimate, estimate * estimate * estimate};
}

/* The estimate has 20 good bits. With e = 1 - x y^2, x^(-3/2) = y^3 (1 + 3e/2 + 15e^2/8 ...), and
 * likewise for the others. */
static __device__ __forceinline__ Inverse<double> invert(double squared)
{
    double estimate;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(squared));
    double square = estimate * estimate;
    double error = fma(-squared, square, 1.0);
    double cube = square * estimate;
    return {fma(estimate * error, fma(error, 0.375, 0.5), estimate),
            fma(square, fma(error, error, error), square),
            fma(cube * error, fma(error, 1.875, 1.5), cube)};
}
