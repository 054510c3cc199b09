/* Why a solve did not converge, and what to try. */
#pragma once

#include "sparse/course.h"

/* Of a course that has ended: OK, or an error with EXIT_NOT_CONVERGED that all ranks share. */
Status shortfall_of(const Course *course);
