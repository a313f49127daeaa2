#include "tests/ui/suites.h"
#include "ui/gtk/widgets/track.h"

#include <math.h>
#include <string.h>

static void test_scales(void)
{
    SlTrack linear = {-10, 30, false, false, 0, 0};
    SlTrack logarithmic = {0.1, 1000, true, false, 0, 0};
    g_assert_cmpfloat(sl_track_value(linear, 0.25), ==, 0);
    g_assert_cmpfloat(sl_track_value(logarithmic, 0.5), ==, 10);
    g_assert_cmpfloat_with_epsilon(sl_track_position(logarithmic, 1), 0.25, 1e-12);
    g_assert_cmpfloat(sl_track_position(linear, 99), ==, 1);
    g_assert_cmpfloat(sl_track_position(linear, NAN), ==, 0);
    g_assert_cmpfloat(sl_track_position((SlTrack){5, 5, false, false, 0, 0}, 5), ==, 0);
}

static void test_a_focus_is_fine_and_the_ends_are_in_reach(void)
{
    SlTrack track = {0, 2047, .focus = 700, .detail = 2};
    double at = sl_track_position(track, 700.25);
    g_assert_cmpfloat(sl_track_value(track, at), ==, 700.25);
    g_assert_cmpfloat(sl_track_value(track, at + 0.005), <, 700.5);
    g_assert_cmpfloat(sl_track_value(track, 0.001), <, 15);
    g_assert_cmpfloat(sl_track_value(track, 0.999), >, 2020);
}

static void test_values_are_short_and_rising(void)
{
    const SlTrack tracks[] = {
        {0, 1, false, false, 0, 0}, {0, 639, false, false, 0, 0}, {0.1, 100, true, false, 0, 0},
        {0, 50, true, false, 0, 0}, {1, 500, true, true, 0, 0},   {0, 0.008, false, false, 0, 0},
        {2, 16, false, true, 0, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tracks); i++) {
        double previous = sl_track_value(tracks[i], 0);
        g_assert_cmpfloat(previous, ==, tracks[i].min);
        for (int pixel = 1; pixel <= 317; pixel++) {
            double value = sl_track_value(tracks[i], pixel / 317.0);
            g_assert_cmpuint(strlen(sl_number_format(value).text), <=, 7);
            g_assert_true(tracks[i].is_integer ? value >= previous && value == floor(value)
                                               : value > previous);
            previous = value;
        }
        g_assert_cmpfloat(previous, ==, tracks[i].max);
    }
}

static void test_short_numbers(void)
{
    g_assert_cmpstr(sl_number_format_short(1023.125).text, ==, "1023.125");
    g_assert_cmpstr(sl_number_format_short(1.0 / 3).text, ==, "0.333333");
    g_assert_cmpstr(sl_number_format_short(0.00461234567).text, ==, "0.004612");
    g_assert_cmpstr(sl_number_format_readout(4123456789.0).text, ==, "4123456789");
    g_assert_cmpstr(sl_number_format_readout(0.1F).text, ==, "0.1");
}

int sl_suite_track(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/track/scales", test_scales);
    g_test_add_func("/track/focus", test_a_focus_is_fine_and_the_ends_are_in_reach);
    g_test_add_func("/track/values-are-short-and-rising", test_values_are_short_and_rising);
    g_test_add_func("/track/short-numbers", test_short_numbers);
    return g_test_run();
}
