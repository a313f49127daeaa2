/* Text gives the same numbers however it was typed or saved, or a message. */
#include "core/io/text/csv.h"
#include "core/io/text/text.h"
#include "tests/io/files.h"

#include <math.h>

static void assert_numbers(const char *text, const GArray *found, const double *expected,
                           guint count)
{
    g_autofree char *escaped = g_strescape(text, NULL);
    g_test_message("%s", escaped);
    g_assert_cmpuint(found->len, ==, count);
    for (guint i = 0; i < count; i++)
        g_assert_cmpfloat_with_epsilon(g_array_index(found, double, i), expected[i], 1e-9);
}

static void assert_angles(const char *bytes, int64_t size, const double *expected, guint count)
{
    g_autofree char *path = save_bytes("angles.txt", bytes, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) angles = sl_angles_read(path, &error);
    g_assert_no_error(error);
    assert_numbers(size < 0 ? bytes : "encoded", angles, expected, count);
}

static const double angles[] = {-60.5, 0, 12.25, 1200};

static void test_lists(void)
{
    static const char *const texts[] = {
        "-60.5\n0\n12.25\n1200",
        "-60.5\r\n0\r\n12.25\r\n1200\r\n\x1a",
        "-60.5\r0\r12.25\r1200\r",
        "\ufeff\n  -60.5 \n\n\t+0\n1.225e1\n1200.\n\n",
        "-60,5\n0\n12,25\n1200\n",
        "-60,5;;\n0;;\n12,25;;\n1.200;;\n;;\n",
        "-60.5\n0\n12.25\n\"1,200\"\n",
        "-60.5, 0, 12.25, 1200",
        "-60.5 0\t12.25   1200",
        "-60,5;0;12,25;1200",
        "\u221260.5\u00b0\n0\u00b0\n12.25\u00b0\n1200\u00b0\n",
        "\uff0d\uff16\uff10\uff0e\uff15\n0\n12.25\n1200\n",
        "Tilt series of 3 May\n\nangle\n[deg]\n-60.5\n0\n12.25\n1200\n",
        "# made by hand\n-60.5 # first\n0\n% more\n12.25\n1200\n",
        "```\n-60.5\n0\n12.25\n1200\n```\n",
        "Winkel in \xb0\n-60.5\n0\n12.25\n1200\n",
        "Angle values\nvalue\n-60.5\n0\n12.25\n1200\n",
        "frame,theta\n0,-60.5\n1,0\n2,12.25\n3,1200\n",
        "angle;note\n-60,5;first\n0;ok\n12,25;see page 2\n1200;ok\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_angles(texts[i], -1, angles, G_N_ELEMENTS(angles));
}

static void test_encodings(void)
{
    static const char *const encodings[] = {"UTF-16", "UTF-16LE", "UTF-16BE", "UTF-32"};
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
        gsize size = 0;
        g_autofree char *bytes =
            g_convert("0\r\n12.25\r\n", -1, encodings[i], "UTF-8", NULL, &size, NULL);
        g_autofree char *path = save_bytes("wide.txt", bytes, (int64_t)size);
        g_autoptr(GError) error = NULL;
        g_assert_null(sl_angles_read(path, &error));
        assert_message(error, path, "save it as UTF-8");
    }
}

static void test_radians(void)
{
    const double degrees[] = {0, 180 / G_PI, 360 / G_PI};
    assert_angles("theta (rad)\n0\n1\n2\n", -1, degrees, 3);
    assert_angles("# radians\n0 1 2\n", -1, degrees, 3);
    assert_angles("angle_rad,angle_deg\n0,0\n1,57.3\n2,114.6\n", -1, degrees, 3);
    assert_angles("degrees\n0 1 2 3 3 3 3 3", -1, (const double[]){0, 1, 2, 3, 3, 3, 3, 3}, 8);
    assert_angles("# converted from degrees to radians\n0 1 2\n", -1, degrees, 3);
    assert_angles("# converted from rad\n0 45 90\n", -1, (const double[]){0, 45, 90}, 3);
    assert_angles("index,angle\n,deg\n0,0.0\n1,45.0\n2,90.0\n", -1, (const double[]){0, 45, 90}, 3);
    assert_angles("Rad-hard chip, 10 rad\n0\n45\n90\n", -1, (const double[]){0, 45, 90}, 3);
}

static void test_bad_lists(void)
{
    static const char *const cases[][2] = {
        {"", "no numbers"},
        {"angle\n", "line 1"},
        {"0\n1\n2O\n3\n", "line 3: \"2O\" is not a number"},
        {"O.5x\n0\nten\n", "line 3"},
        {"0.5x\n1\n2\n", "line 1"},
        {"angle\nabout 0\n1\n2\n", "line 2"},
        {"angle\n#DIV/0!\n1\n2\n", "line 2"},
        {"0\n#N/A\n2\n", "line 2"},
        {"\xa0"
         "0\n1\n2\n",
         "line 1"},
        {"0\xb0\n1\xb0\n", "line 2"},
        {"NaN\n1\n2\n", "line 1"},
        {"0\n1e999\n", "line 2"},
        {"0,5\n1,5\n2,5\n", "decimal marks or follow row numbers"},
        {"1 2\n3 4\n", "2 columns"},
        {"time,angle\n0,\n10,\n20,\n", "only the column \"time\""},
        {"Index\n0\n1\n2\n", "only the column \"Index\""},
        {"tilt,rotation\n30,0\n30,90\n", "both \"tilt\" and \"rotation\""},
        {"frame,angle\n0,\n1,0.5\n", "line 3: expected 1 number, as in the first row"},
        {"# 5 deg off\n0 0.4 0.8 1.2 1.6 2 2.4 2.8", "\"radians\" or \"degrees\""},
        {"# converted from rad\n0 1 2", "\"radians\" or \"degrees\""},
        {"# was in rad\n0 10 20 30 40 50 60 70", "names radians"},
        {"*0\n1\n2\n", "line 1"},
        {"0 0.4 0.8 1.2 1.6 2 2.4 2.8", "\"radians\" or \"degrees\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = save_bytes("bad.txt", cases[i][0], -1);
        g_autoptr(GError) error = NULL;
        g_assert_null(sl_angles_read(path, &error));
        assert_message(error, path, cases[i][1]);
    }
}

static SlTable *check_table(const char *text)
{
    g_autoptr(GError) error = NULL;
    SlTable *table = sl_table_parse(text, "table", &error);
    g_assert_no_error(error);
    g_assert_cmpint(table->columns, ==, 3);
    g_autoptr(GArray) cells = g_array_new(FALSE, FALSE, sizeof(double));
    assert_numbers(text, g_array_append_vals(cells, table->cells.items, table->cells.count),
                   (const double[]){1, -2.5, 3, 0.125, 5, 6}, 6);
    return table;
}

static void test_kernels(void)
{
    static const char *const texts[] = {
        "1,-2.5,3\n0.125,5,6",
        "1, -2.5, 3,\n.125, 5, 6,\n",
        "1;-2,5;3\n0,125;5;6",
        "1\t-2,5\t3\n0,125\t5\t6",
        "  1  -2.5  3\n0.125   5  6",
        "\"1\",\"-2,5\",\"3\"\n\"0,125\",\"5\",\"6\"",
        "My kernel,,,\n,,,\n,1,-2.5,3\n,0.125,5,6",
        "Column 1,Column 2,Column 3\n1,-2.5,3\n0.125,5,6",
        "1\u2009\u20132.5\u20093\n\u200b0.125 5 6",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1,-2.5,3\n\"2\",0.125,5,6",
        "\"V1\" \"V2\" \"V3\"\n\"1\" 1 -2.5 3\n\"2\" 0.125 5 6",
        ",0,1,2\n0,1,-2.5,3\n1,0.125,5,6",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        sl_table_unref(check_table(texts[i]));
    g_autoptr(SlTable) column = sl_table_parse("0,25\n0,5\n0,25\n", "kernel", NULL);
    g_assert_cmpint(column->columns, ==, 1);
    g_assert_cmpfloat(sl_table_row(column, 1)[0], ==, 0.5);
}

static void test_headers(void)
{
    static const char *const texts[] = {
        "x,y,width\n1,-2.5,3\n0.125,5,6",
        "Boxes\n\n X ; Y ; Width \npx;px;-\n1;-2,5;3\n0,125;5;6",
        "sep=,\n\"x\",\"y\",\"width\"\n[px],[px],[px]\n1,-2.5,3\n0.125,5,6",
        "name\tx\ty\twidth\ncell a\t1\t-2.5\t3\ncell b\t0.125\t5\t6",
        "x,y,width,note\n1,-2.5,3,\n0.125,5,6,\"odd, check\"",
        "x,y,width,score\n1,-2.5,3,\n0.125,5,6,",
        "| x | y | width |\n|---|---|---|\n| 1 | -2.5 | 3 |\n| 0.125 | 5 | 6 |",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(SlTable) table = check_table(texts[i]);
        g_assert_cmpint(sl_table_find(table, "x"), ==, 0);
        g_assert_cmpint(sl_table_find(table, "width"), ==, 2);
    }
}

static void test_bad_tables(void)
{
    static const char *const cases[][2] = {
        {"1,2,3\n4,5\n", "line 2: expected 3 numbers"},
        {"1,2,3\n4,,6\n", "line 2: a cell is empty"},
        {"#REF!,2,3\n4,5,6\n", "line 1"},
        {"1,2,x\n4,5,y\n", "line 2"},
        {"1,2,l\n4,5,6\n", "line 1"},
        {"1,2,3,oops\n4,5,6\n", "line 1"},
        {"a,b,c\n1,2,NaN\n4,5,NaN\n", "line 3"},
        {"0,1,2\n1,1,1\n1,1,1\n1,1,1\n", "may number the columns"},
        {"1,25\n2,5\n1,25\n", "may be decimal marks"},
        {"1,234\t2\n3\t4\n", "may be 1234 or 1.234"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(sl_table_parse(cases[i][0], "kernel", &error));
        assert_message(error, "kernel", cases[i][1]);
    }
}

static void test_binary_is_no_text(void)
{
    g_autofree char *path = save_bytes("angles.xlsx", "PK\3\4\24\0\0\0", 8);
    g_autoptr(GError) error = NULL;
    g_assert_null(sl_text_read(path, &error));
    assert_message(error, path, "not a text file");
}

static void test_csv(void)
{
    g_autoptr(SlTable) table = sl_table_new((const char *const[]){"x", "=1+1", "a,\"b\"", NULL});
    g_assert_cmpint(sl_table_add_row(table, (const double[]){-0.1, 16777217, NAN}), ==, SL_OK);
    g_autoptr(GString) csv = g_string_new(NULL);
    sl_csv_append_row(csv, table, SL_CSV_HEADER);
    sl_csv_append_row(csv, table, 0);
    g_assert_cmpstr(csv->str, ==, "x,'=1+1,\"a,\"\"b\"\"\"\r\n-0.1,16777217,nan\r\n");
}

static void test_pixel_sizes(void)
{
    static const struct {
        const char *text;
        SlPixelSize size;
    } good[] = {
        {"0.65um", {0.65, 0.65, 0.65}},
        {"650 nm", {0.65, 0.65, 0.65}},
        {"0.5,0.5,2 \u00b5m", {0.5, 0.5, 2}},
        {"1mm,2um", {1000, 2, 0}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
        SlPixelSize size;
        g_assert_true(sl_pixel_size_parse(good[i].text, &size, NULL));
        g_assert_cmpmem(&size, sizeof size, &good[i].size, sizeof size);
    }
    static const char *const bad[] = {"", "0.65", "0um", "-1um", "1 furlong", "0,65um", "nan um"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(sl_pixel_size_parse(bad[i], &(SlPixelSize){0}, &error));
        assert_message(error, "pixel size", bad[i]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/lists", test_lists);
    g_test_add_func("/text/encodings", test_encodings);
    g_test_add_func("/text/radians", test_radians);
    g_test_add_func("/text/bad-lists", test_bad_lists);
    g_test_add_func("/text/kernels", test_kernels);
    g_test_add_func("/text/headers", test_headers);
    g_test_add_func("/text/bad-tables", test_bad_tables);
    g_test_add_func("/text/binary-is-no-text", test_binary_is_no_text);
    g_test_add_func("/text/csv", test_csv);
    g_test_add_func("/text/pixel-sizes", test_pixel_sizes);
    return g_test_run();
}
