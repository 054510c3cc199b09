/* The precision of a kernel's arithmetic. State is always double. */
#pragma once

typedef enum { PRECISION_SINGLE, PRECISION_DOUBLE, PRECISIONS } Precision;
