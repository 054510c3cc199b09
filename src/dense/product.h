/* C = A B on all ranks' blocks, a step at a time: the SUMMA scheme (van de Geijn and Watts 1997).
 * Between steps nothing is under way, and the blocks are the whole state. */
#pragma once

#include "dense/emulation.h"
#include "driver/workload.h"

typedef enum { METHOD_AUTO, METHOD_NATIVE, METHOD_EMULATED, METHOD_TF32 } ProductMethod;

extern const char *const PRODUCT_METHOD_NAMES[];

/* Start it zeroed. */
typedef struct {
    const Blocks *blocks;
    ProductMethod asked;
    ProductMethod method; /* in use */
    const char *obstacle; /* why that is not the one asked for; else NULL */
    Cut cut;

    Blas blas;
    Panels panels;
    Emulation emulation;
    int64_t fetched; /* the step whose panels are here; else -1 */
} Product;

/* The blocks included. It leaves the sizes of files at zero. */
Needs product_needs(const Tiling *tiling, Precision precision, ProductMethod method,
                    DeviceKind device);

/* `method` is not METHOD_AUTO. Call product_destroy afterwards, also if this fails. */
Status product_create(const Blocks *blocks, ProductMethod method, Product *product);
void product_destroy(Product *product);

/* Collective. Settles the method and the steps, for A and B as they are now. */
Status product_prepare(Product *product);

/* Collective. Steps go in order, from any. The first panel overwrites C. */
Status product_step(Product *product, int64_t step);

/* Collective. Prepares, and takes every step: all that a run does between its input and its check.
 */
Status product_multiply(Product *product);

/* Of any entry's |C - exact| / (|A| |B|), short of overflow and underflow. */
double product_error_bound(const Product *product);

/* Of an emulated product; else 0. */
int product_moduli(const Product *product);

/* Says if the library is slower than it should be. */
void product_warn_of_library(Log *log, const Blas *blas);
