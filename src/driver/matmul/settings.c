#include "driver/matmul/settings.h"

#include "dense/product.h"

#define SETTING(member) .offset = offsetof(MatmulSettings, member)
#define FACTOR(index)                                                                              \
    SETTING(factors[index]), .placeholder = "MATRIX", .on_resume = FIXED, .is_operand = true,      \
                             .names_matrix = true

static const Option OPTIONS[] = {
    {"a", OPTION_PATH, FACTOR(0),
     .help = "The left factor, usually given as the first argument: a file in .npy, .npz, .mtx, "
             ".mtx.gz, "
             ".csv or PETSc's binary format, FILE.h5 or FILE.h5:/dataset, or random:MxN."},
    {"b", OPTION_PATH, FACTOR(1), .help = "The right factor, usually the second argument."},
    {"output", OPTION_PATH, SETTING(output), .placeholder = "FILE",
     .help = "The product, in the format of its extension. A file that exists is refused without "
             "--overwrite. With no output, the product is only checked."},
    {"precision", OPTION_CHOICE, SETTING(precision), .on_resume = FIXED, .fallback = "auto",
     CHOICES("auto", "single", "double"),
     .help = "Of the arithmetic and the output. auto is single if both factors are, or with tf32."},
    {"method", OPTION_CHOICE, SETTING(method), .on_resume = FIXED, .fallback = "auto",
     .choices = PRODUCT_METHOD_NAMES,
     .help = "native is cuBLAS or OpenBLAS. emulated is as accurate, on the INT8 tensor cores. "
             "tf32 keeps 11 bits of each entry. auto is emulated for doubles on a GPU with slow "
             "FP64, and else native."},
    {"seed", OPTION_COUNT, SETTING(seed), .on_resume = FIXED, .placeholder = "N", .fallback = "1",
     .help = "Of random:MxN, whose entries are standard normal."},
    {"grid-columns", OPTION_COUNT, SETTING(grid_columns), .of_launch = true, .placeholder = "N",
     .least = 1,
     .help = "Cut each slab of rows among this many ranks; 1 is plain slabs. By default as many as "
             "it takes to hide the transfers. It never changes the result."},
    {0},
};

OptionGroup matmul_options(MatmulSettings *settings)
{
    return (OptionGroup){"The product", OPTIONS, settings};
}
