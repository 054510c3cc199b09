from fractions import Fraction

import numpy as np
import pytest
import scipy.stats

from products import TYPES, normal, roundings

METHODS = pytest.mark.parametrize("method", ["native", "emulated"])
PRECISIONS = pytest.mark.parametrize("precision", TYPES)


def with_zeros(span):
    a, b = normal(1, 40, 70), normal(2, 70, 30)
    a[[0, 17, 39]] = b[:, [3, 29]] = 0
    return a, b


def scaled_lines(span):
    rows, columns = np.logspace(-span, span, 41), np.logspace(span, -span, 37)
    return rows[:, None] * normal(3, 41, 300), normal(4, 300, 37) * columns


def scaled_depth(span):
    diagonal = np.logspace(-span, span, 200)
    return normal(5, 23, 200) * diagonal, normal(6, 200, 19) / diagonal[:, None]


# Each makes two factors, whose sizes span up to 10^±span, and has its number of ranks.
CASES = {
    "one entry": (lambda span: (np.array([[3.1]]), np.array([[-0.7]])), 1),
    "primes": (lambda span: (normal(7, 101, 257), normal(8, 257, 67)), 3),
    "zero rows": (with_zeros, 1),
    "scaled rows": (scaled_lines, 1),
    "scaled depth": (scaled_depth, 1),
    "identity": (lambda span: (np.eye(97), normal(9, 97, 53)), 1),
    "fewer rows than ranks": (lambda span: (normal(10, 2, 50), normal(11, 50, 3)), 4),
}


@METHODS
@PRECISIONS
@pytest.mark.parametrize("case", CASES)
def test_products_are_as_accurate_as_numpys(multiply_on_device, case, precision, method):
    make, ranks = CASES[case]
    a, b = (m.astype(TYPES[precision]) for m in make(100 if precision == "double" else 15))
    product = multiply_on_device(a, b, ranks=ranks, method=method)
    assert product.c.dtype == TYPES[precision]
    assert roundings(product.c, a, b) <= 2 * roundings(a @ b, a, b) + (case != "identity")

    goes_native = method == "emulated" and case == "scaled depth"
    assert product.summary["method"] == ("native" if goes_native else method)
    assert ("going native" in product.stderr) == bool(product.summary["fallback"]) == goes_native


@METHODS
@PRECISIONS
def test_sums_too_long_for_32_bits_are_right(multiply_on_device, precision, method):
    depth = 2**18
    a = np.repeat(np.array([[0.1], [-1], [127 / 128]], TYPES[precision]), depth, axis=1)
    b = np.repeat(np.array([[0.7, 1]], TYPES[precision]), depth, axis=0)
    product = multiply_on_device(a, b, method=method)
    exact = depth * np.outer(a[:, 0].astype(np.longdouble), b[0])
    allowed = 16 if method == "emulated" else 2048  # a rounding for each panel, or for each term
    assert product.summary["method"] == method
    assert np.abs(product.c / exact - 1).max() <= allowed * np.finfo(a.dtype).eps / 2
    assert product.c[1, 1] == -depth


@PRECISIONS
@pytest.mark.parametrize("depth", [16384, 100000])
def test_the_errors_of_equal_entries_do_not_add_up(multiply_on_device, precision, depth):
    random = np.random.default_rng(1)
    a = TYPES[precision](np.minimum(10 * random.random((6, depth)), 0.7))
    b = TYPES[precision](np.abs(normal(2, depth, 6)))
    a[0], a[0, 0] = 0.3, 1e-7
    product = multiply_on_device(a, b, method="emulated")
    assert product.summary["method"] == "emulated"
    assert roundings(product.c, a, b) < 4  # native makes 5 to 15


def test_a_sum_that_overflows_only_in_the_check_is_no_fault(multiply):
    assert multiply(np.array([[1e-10]]), np.full((1, 2), 1e308)).c == pytest.approx(1e298)


def test_a_product_that_is_lost_in_its_errors_gets_a_warning(multiply):
    a = normal(1, 5, 300)
    b = np.linalg.svd(a)[2][5:9].T  # what A takes to zero
    lost, sound = multiply(a, b), multiply(a, a.T)
    assert "of its own size" in lost.stderr
    assert "of its own size" not in sound.stderr
    assert sound.summary["relative_error"] < 1e-14 < 0.05 < lost.summary["relative_error"]


@pytest.mark.parametrize(("precision", "moduli"), [("single", 7), ("double", 15)])
def test_gaussian_data_takes_few_moduli_and_errs_by_half_a_rounding(
    multiply_on_device, precision, moduli
):
    a, b = (m.astype(TYPES[precision]) for m in (normal(1, 24, 16384), normal(2, 16384, 24)))
    product = multiply_on_device(a, b, method="emulated")
    assert product.summary["moduli"] == moduli
    assert roundings(product.c, a, b) < 0.5  # one plain call to cuBLAS makes over 3


@PRECISIONS
def test_entries_that_fit_the_moduli_give_the_nearest_product(multiply_on_device, precision):
    kind = TYPES[precision]
    random = np.random.default_rng(5)
    a, b = (kind(random.uniform(1, 2, s) * random.choice([-1, 1], s)) for s in [(6, 40), (40, 7)])
    a[0] *= np.finfo(kind).smallest_normal / 64
    c = multiply_on_device(a, b, method="emulated").c
    for i, j in np.ndindex(c.shape):
        exact = sum(
            Fraction(float(x)) * Fraction(float(y)) for x, y in zip(a[i], b[:, j], strict=True)
        )
        half_step = Fraction(float(np.spacing(abs(c[i, j])))) / 2
        assert abs(Fraction(float(c[i, j])) - exact) <= half_step * (1 + (i == 0))


@PRECISIONS
def test_small_integers_take_few_moduli_and_are_exact(multiply_on_device, precision):
    random = np.random.default_rng(6)
    a, b = (random.integers(-200, 200, shape) for shape in [(70, 130), (130, 50)])
    kind = TYPES[precision]
    product = multiply_on_device(kind(a), kind(b), method="emulated")
    assert product.summary["moduli"] <= 4  # their product fits one word
    assert np.array_equal(product.c, a @ b)


def awkward(random, rows, columns):
    shape = (rows, columns)
    entries = [
        lambda: (
            random.standard_normal(shape) * np.exp(random.uniform(0, 4) * random.normal(size=shape))
        ),
        lambda: random.uniform(size=shape) * (random.uniform(size=shape) < random.uniform()),
        lambda: random.integers(-(2**20), 2**20, shape).astype(float),
        lambda: np.triu(random.standard_normal(shape)),
        lambda: np.eye(rows, columns) + 1e-6 * random.standard_normal(shape),
        lambda: random.choice([0.1, 0.3, 1e-3], shape),
    ]
    return random.choice(entries)()


@pytest.mark.parametrize("seed", range(16))
def test_the_emulated_error_keeps_its_bound_on_any_data(multiply, seed):
    random = np.random.default_rng(seed)
    rows, depth, columns = (int(random.choice([3, 30, 60])), int(2 ** random.uniform(1, 12)), 21)
    kind = [np.float32, np.float64][seed % 2]
    a, b = kind(awkward(random, rows, depth)), kind(awkward(random, depth, columns))
    product = multiply(a, b, method="emulated", ranks=1 + seed % 3, device="check")
    error = roundings(product.c, a, b)
    assert error * np.finfo(kind).eps / 2 <= product.summary["error_bound"]
    if product.summary["method"] == "emulated":
        assert error <= 2 * roundings(a @ b, a, b) + 1


@METHODS
@pytest.mark.filterwarnings("ignore:invalid value")
def test_values_that_are_not_finite_spread_as_in_numpy(multiply_on_device, method):
    a, b = normal(1, 9, 20), normal(2, 20, 7)
    a[2, 3], a[5, 0] = np.nan, np.inf
    product = multiply_on_device(a, b, method=method, ranks=2, checkpoint_every="2steps")
    np.testing.assert_allclose(product.c, a @ b, atol=1e-13)
    assert (product.summary["method"], product.summary["unchecked_rows"]) == ("native", 2)
    assert ("an entry is not finite" in product.stderr) == (method == "emulated")


@METHODS
@pytest.mark.parametrize("scale", [1e-170, 1e170])
def test_a_product_may_underflow_or_overflow(multiply, method, scale):
    a, b = scale * np.abs(normal(1, 5, 9)), scale * np.abs(normal(2, 9, 4))
    assert (multiply(a, b, method=method).c == (0 if scale < 1 else np.inf)).all()


@METHODS
@pytest.mark.parametrize("sizes", [(0, 4, 3), (3, 0, 4), (3, 4, 0)])
def test_a_matrix_may_be_empty(multiply, sizes, method):
    a, b = np.ones(sizes[:2]), np.ones(sizes[1:])
    np.testing.assert_array_equal(multiply(a, b, ranks=2, method=method).c, a @ b, strict=True)


@pytest.mark.both_builds
def test_tf32_keeps_eleven_bits_on_a_gpu_and_goes_native_on_a_cpu(multiply_on_device, device):
    a, b = normal(1, 1024, 512), normal(2, 512, 1024)
    product = multiply_on_device(a, b, method="tf32")
    error = (np.abs(product.c - a @ b) / (np.abs(a) @ np.abs(b))).max()
    assert product.c.dtype == np.float32
    assert 2**-17 < error < 2**-10 if device == "gpu" else error < 2**-21
    assert ("going native, not tf32" in product.stderr) == (device == "cpu")


@PRECISIONS
def test_the_reported_error_is_about_that_of_the_entries(multiply_on_device, precision):
    a, b = (m.astype(TYPES[precision]) for m in (normal(1, 90, 400), normal(2, 400, 110)))
    product = multiply_on_device(a, b)
    reported = product.summary["error"] * 2 / np.finfo(a.dtype).eps
    assert 0.1 < reported / roundings(product.c, a, b) < 1.5


def test_random_entries_are_normal_and_depend_on_the_seed_and_the_side(multiply_on_device):
    left = multiply_on_device("random:300x200", np.eye(200), ranks=3).c
    assert scipy.stats.kstest(left.ravel(), "norm").pvalue > 1e-3
    others = [
        multiply_on_device(np.eye(300), "random:300x200").c,
        multiply_on_device("random:300x200", np.eye(200), seed=2).c,
        np.roll(left, 1, axis=0),
        np.roll(left, 1, axis=1),
    ]
    for other in others:
        assert abs(np.corrcoef(left.ravel(), other.ravel())[0, 1]) < 0.02
