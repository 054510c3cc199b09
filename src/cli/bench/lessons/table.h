/* The lessons' kernels. A back end fills in only its own. */
#pragma once

#include "cli/bench/lessons/lessons.h"
#include "kernels/common/table.h"

typedef struct {
    CpuLessons cpu_lessons;
    GpuLessons gpu_lessons;
} LessonKernels;

LessonKernels lesson_kernels(const Device *device);

/* For this folder: each file fills in its own entries. */
DECLARE_FOR_EACH_SIMD(cpu_add_lessons, single, LessonKernels);
void cuda_add_lessons(LessonKernels *kernels);
