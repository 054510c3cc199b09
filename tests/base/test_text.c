#include "base/sizes.h"
#include "io/text/scanner.h"
#include "nbody/models/random.h"
#include "unit.h"

#include <unistd.h>
#include <zlib.h>

enum { LINES = 60000, SEEKS = 300, LONGEST = 6 };

/* Short lines with all three ends, so that each falls across the reader's blocks. */
typedef struct {
    char path[32];
    char lines[LINES][LONGEST + 1];
    int64_t starts[LINES];
} Sample;

static void write_sample(Random *random, bool packed, int width, Sample *sample)
{
    static const char *const ENDS[] = {"\n", "\r\n", "\r"};
    *sample = (Sample){.path = "text-XXXXXX"};
    gzFile file = gzdopen(mkstemp(sample->path), packed ? "w" : "wT");
    assert_non_null(file);
    int64_t offset = 0;
    if (width == 2) {
        assert_int_equal(gzwrite(file, "\xff\xfe", 2), 2);
        offset = 3; /* the mark's bytes in UTF-8 */
    }
    for (int l = 0; l < LINES; l++) {
        char text[LONGEST + 3];
        memset(sample->lines[l], 'a' + l % 26, 1 + (size_t)(random_uniform(random) * LONGEST));
        snprintf(text, sizeof text, "%s%s", sample->lines[l],
                 ENDS[(int)(random_uniform(random) * 3)]);
        sample->starts[l] = offset;
        offset += (int64_t)strlen(text);
        for (const char *c = text; *c; c++) {
            assert_int_equal(gzwrite(file, (char[]){*c, 0}, (unsigned)width), width);
        }
    }
    assert_int_equal(gzclose(file), Z_OK);
}

static void expect_line(TextReader *reader, const Sample *sample, int l)
{
    char *line;
    assert_int_equal(reader->offset, sample->starts[l]);
    assert_ok(text_next(reader, &line));
    assert_string_equal(line, sample->lines[l]);
}

TEST(lines_are_the_same_from_any_offset_in_any_form)
{
    static Sample sample;
    Random random = {.seed = 1};
    for (int form = 0; form < 4; form++) {
        TextReader reader;
        char *line;
        write_sample(&random, form % 2, 1 + form / 2, &sample);
        assert_ok(text_open(sample.path, &reader));
        unlink(sample.path);
        for (int l = 0; l < LINES; l++) {
            expect_line(&reader, &sample, l);
        }
        assert_ok(text_next(&reader, &line));
        assert_null(line);
        assert_int_equal(reader.line, LINES);

        for (int seek = 0, l = 0; seek < SEEKS; seek++) {
            int jump = (int)((random_uniform(&random) - 0.5) * (seek % 2 ? 20 : LINES));
            l = 1 + (l + jump + LINES) % (LINES - 1);
            int64_t length = sample.starts[l] - sample.starts[l - 1];
            assert_ok(text_seek(&reader, sample.starts[l] - seek % length));
            expect_line(&reader, &sample, l);
        }
        text_close(&reader);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_the_same_from_any_offset_in_any_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
