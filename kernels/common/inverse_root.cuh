/* Powers of an inverse distance from its square, for the pair kernels. Those that a caller leaves
 * unused cost nothing. */
#pragma once

#include <cuda_runtime.h>
#include <math.h>

template <typename Number>
struct Inverse {
    Number distance;
    Number cubed;
};

static __device__ __forceinline__ Inverse<float> invert(float squared)
{
    float estimate;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(squared));
    return {estimate, estimate * estimate * estimate};
}

/* It has 20 good bits. */
static __device__ __forceinline__ double estimate_inverse_root(double squared)
{
    double estimate;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(squared));
    return estimate;
}

/* With an estimate y and e = 1 - x y^2, x^(-1/2) = y (1 + e/2 + 3e^2/8 ...), and
 * x^(-3/2) = y^3 (1 + 3e/2 + 15e^2/8 ...). */
static __device__ __forceinline__ Inverse<double> invert(double squared)
{
    double estimate = estimate_inverse_root(squared);
    double square = estimate * estimate;
    double error = fma(-squared, square, 1.0);
    double cube = square * estimate;
    return {fma(estimate * error, fma(error, 0.375, 0.5), estimate),
            fma(cube * error, fma(error, 1.875, 1.5), cube)};
}

/* The inverse distance times a constant, which costs nothing. */
static __device__ __forceinline__ double scaled_inverse_root(double squared, double scale)
{
    double estimate = estimate_inverse_root(squared);
    double error = fma(-squared, estimate * estimate, 1.0);
    return estimate * fma(error, fma(error, 0.375 * scale, 0.5 * scale), scale);
}
