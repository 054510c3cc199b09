#include "driver/matmul/factors.h"

#include "io/matrices/csv_answers.h"
#include "io/matrices/matrix_name.h"

Status factors_open(World *world, const MatmulSettings *settings, MatrixFile files[2],
                    Problem *problem)
{
    if (!*settings->factors[0] || !*settings->factors[1]) {
        return bad_input("matmul needs two matrices: slabwise matmul A B --output C");
    }
    TableOptions tables[2] = {0};
    TRY(csv_answers_for(world, &settings->table, settings->factors, 2, tables));
    for (int f = 0; f < 2; f++) {
        const char *name = settings->factors[f];
        problem->is_random[f] = matrix_name_is_recipe(name);
        TRY(problem->is_random[f] ? matrix_file_random(name, &files[f])
                                  : matrix_file_open(world, name, &tables[f], &files[f]));
        if (size_max(files[f].rows, files[f].columns) > MATRIX_SIDE_LIMIT) {
            return bad_input("%s: is %s; the limit is 2^30 rows or columns in a product", name,
                             matrix_file_shape(&files[f]).text);
        }
    }

    const MatrixFile *a = &files[0];
    const MatrixFile *b = &files[1];
    problem->gives_vector = a->is_vector || b->is_vector;
    problem->size = a->is_vector ? (Extents){1, a->rows, b->columns}
                                 : (Extents){a->rows, a->columns, b->columns};
    if (problem->size.depth != b->rows) {
        return bad_input("the shapes do not fit: %s is %s and %s is %s, but the first needs as "
                         "many columns as the second has rows",
                         settings->factors[0], matrix_file_shape(a).text, settings->factors[1],
                         matrix_file_shape(b).text);
    }
    return OK;
}
