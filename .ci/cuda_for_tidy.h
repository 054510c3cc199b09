/* Lets clang-tidy read CUDA files as plain C++: it cannot parse the toolkit's device headers. */
#pragma once

#include <algorithm>
#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#undef __launch_bounds__
#define __launch_bounds__(...)
#define __noinline__
#undef __shared__
#define __shared__ thread_local
#define asm(...) ((void)(estimate = squared))

using std::max;
using std::min;

void __syncthreads();
int __syncthreads_or(int value);
void __syncwarp();
bool __all_sync(unsigned lanes, bool value);
bool __any_sync(unsigned lanes, bool value);
unsigned __ballot_sync(unsigned lanes, bool value);
int __popc(unsigned bits);
int __ffs(int bits);
unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift);
unsigned atomicInc(unsigned *count, unsigned most);
void __threadfence();
float rsqrtf(float value);
double rsqrt(double value);

template <typename T>
T __shfl_sync(unsigned lanes, T value, int lane);
template <typename T>
T __shfl_up_sync(unsigned lanes, T value, unsigned distance);
template <typename T>
T __shfl_xor_sync(unsigned lanes, T value, int mask);
template <typename T>
T __ldg(const T *address);
template <typename T>
T __ldcs(const T *address);
template <typename T>
T __ldcg(const T *address);
template <typename T>
void __stcg(T *address, T value);
template <typename T, typename U>
T atomicExch(T *address, U value);
template <typename T, typename U>
T atomicAdd(T *sum, U term);
template <typename T, typename U>
T atomicMax(T *most, U value);

namespace cub
{
struct DeviceRadixSort {
    template <typename... Arguments>
    static cudaError_t SortPairs(void *scratch, size_t &bytes, Arguments... arguments);
};

struct DeviceScan {
    template <typename... Arguments>
    static cudaError_t ExclusiveSum(void *scratch, size_t &bytes, Arguments... arguments);
};
} // namespace cub
