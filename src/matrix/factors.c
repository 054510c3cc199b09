#include "matrix/factors.h"

#include "base/matrix_name.h"
#include "base/quantity.h"

static Status parse_random(const char *name, MatrixFile *file)
{
    Path sizes;
    TRY(path_format(sizes, "%s", name + strlen(RANDOM_PREFIX)));
    char *cross = strpbrk(sizes, "xX");
    if (cross) {
        *cross = '\0';
    }
    if (!cross || !parse_count(sizes, &file->rows) || !parse_count(cross + 1, &file->columns) ||
        size_min(file->rows, file->columns) < 1 ||
        size_max(file->rows, file->columns) > MATRIX_SIDE_LIMIT) {
        return bad_input("%s: is not of the form random:ROWSxCOLUMNS, each from 1 to 2^30", name);
    }
    return OK;
}

static ShortText shape_of(const MatrixFile *file)
{
    ShortText shape;
    if (file->is_vector) {
        snprintf(shape.text, sizeof shape.text, "a vector of %d", (int)file->rows);
    } else {
        snprintf(shape.text, sizeof shape.text, "%dx%d", (int)file->rows, (int)file->columns);
    }
    return shape;
}

Status factors_open(World *world, const MatmulSettings *settings, MatrixFile files[2],
                    Problem *problem)
{
    if (!*settings->factors[0] || !*settings->factors[1]) {
        return bad_input("matmul needs two matrices: slabwise matmul A B --output C");
    }
    for (int f = 0; f < 2; f++) {
        const char *name = settings->factors[f];
        problem->is_random[f] = matrix_name_is_recipe(name);
        TRY(problem->is_random[f] ? parse_random(name, &files[f])
                                  : matrix_file_open(world, name, &files[f]));
    }

    const MatrixFile *a = &files[0];
    const MatrixFile *b = &files[1];
    problem->gives_vector = a->is_vector || b->is_vector;
    problem->size = a->is_vector ? (Extents){1, a->rows, b->columns}
                                 : (Extents){a->rows, a->columns, b->columns};
    if (problem->size.depth != b->rows) {
        return bad_input("the shapes do not fit: %s is %s and %s is %s, but the first needs as "
                         "many columns as the second has rows",
                         settings->factors[0], shape_of(a).text, settings->factors[1],
                         shape_of(b).text);
    }
    return OK;
}
