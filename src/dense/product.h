/* C = A B on all ranks' blocks, a step at a time: SUMMA (van de Geijn and Watts 1997). Between
 * steps nothing is under way, and the blocks are the whole state.
 *
 *     Tiling tiling = tiling_make(size, request);
 *     blocks_create(runtime, &tiling, precision, &blocks);
 *     matrix_block_upload(runtime, &blocks.of[MATRIX_A], fill, context);     and B
 *     product_create(&blocks, method, &product);
 *     product_multiply(&product); */
#pragma once

#include "dense/freivalds.h"
#include "dense/ozaki/ozaki.h"

typedef enum { METHOD_AUTO, METHOD_NATIVE, METHOD_EMULATED, METHOD_TF32 } ProductMethod;

extern const char *const PRODUCT_METHOD_NAMES[];

/* Start it zeroed. It must not move. */
typedef struct {
    const Blocks *blocks;
    ProductMethod asked;
    ProductMethod method;        /* in use */
    const char *fallback_reason; /* why that is not the one asked for; else NULL */
    SummaSchedule schedule;

    Blas blas;
    Panels panels;
    Ozaki ozaki;
    int64_t fetched; /* the step whose panels are here; else -1 */
} Product;

/* What METHOD_AUTO comes to. `slow_double` is that of any rank's Device. */
ProductMethod product_default_method(Precision precision, bool slow_double);

/* The blocks included. It leaves the sizes of files at zero. */
Needs product_needs(const Tiling *tiling, Precision precision, ProductMethod method,
                    DeviceKind device);

/* Collective. `method` is not METHOD_AUTO. Call product_destroy afterwards, also if this fails. */
Status product_create(const Blocks *blocks, ProductMethod method, Product *product);
void product_destroy(Product *product);

/* Collective. Chooses the method and the steps, for A and B as they are now. */
Status product_prepare(Product *product);

/* Collective. Steps go in order, from any. The first panel overwrites C. */
Status product_step(Product *product, int64_t step);

/* Collective. Prepares, and takes every step. */
Status product_multiply(Product *product);

/* Collective. Freivalds' check of a finished product; fails if the error exceeds its bound. */
Status product_check(const Product *product, FreivaldsResult *result);

/* Of any entry's |C - exact| / (|A| |B|), short of overflow and underflow. */
double product_error_bound(const Product *product);

/* Of an emulated product; else 0. */
int product_moduli(const Product *product);

/* Says if the library is slower than it should be. */
void product_warn_of_library(Log *log, const Blas *blas);
