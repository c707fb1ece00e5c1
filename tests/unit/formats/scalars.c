#include "sonde/formats/number.h"
#include "sonde/formats/timestamp.h"

#include <math.h>

static void numbers_print_short(void)
{
    static const char *const texts[] = {"0",
                                        "0.1",
                                        "-21.5",
                                        "101325",
                                        "0.00001",
                                        "1e-09",
                                        "1e+100",
                                        "0.30000000000000004",
                                        "999999999999999",
                                        "-0.000123"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        char text[NUMBER_SIZE];
        double value = 0;
        g_assert_true(number_parse(texts[i], &value));
        g_assert_cmpuint(number_format(value, text), ==, strlen(texts[i]));
        g_assert_cmpstr(text, ==, texts[i]);
    }
}

static void check_round_trip(double value)
{
    char text[NUMBER_SIZE];
    double again = 0;
    number_format(value, text);
    g_assert_cmpfloat(g_ascii_strtod(text, NULL), ==, value);
    g_assert_true(number_parse(text, &again));
    g_assert_cmpfloat(again, ==, value);
    number_format_rounded(value, text);
    g_assert_true(number_parse(text, &again));
    g_assert_cmpfloat(fabs(again - value), <=, 6e-15 * fabs(value));
    if (fabs(value) >= 1 && fabs(value) < 1e14)
        g_assert_cmpuint(strlen(text), <=, strlen("-1.23456789012345"));
}

static void numbers_read_back_exactly(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 200000; i++)
        check_round_trip(
            ldexp(g_rand_double_range(random, -1, 1), g_rand_int_range(random, -25, 60)));
    for (int power = -30; power <= 60; power++) { /* where the count of digits changes */
        double edges[] = {pow(10, power), ldexp(1, power)};
        for (int k = 0; k < 2; k++) {
            check_round_trip(edges[k]);
            check_round_trip(nextafter(edges[k], 0));
            check_round_trip(nextafter(edges[k], INFINITY));
        }
    }
    check_round_trip(DBL_MAX);
    check_round_trip(DBL_TRUE_MIN);
}

static void other_text_is_no_number(void)
{
    static const char *const texts[] = {"",    "-",  ".",  "1e",  "e5",    "0x10", "nan",
                                        "inf", " 1", "1 ", "1,5", "1e999", "1.2.3"};
    double value = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_assert_false(number_parse(texts[i], &value));
}

static void times_are_read(void)
{
    static const char *const cases[][3] = {
        /* text, zone, UTC */
        {"2024-03-04T12:30:00Z", "Asia/Tokyo", "2024-03-04T12:30:00Z"},
        {"2024-03-04t12:30:00.25-05:30", "UTC", "2024-03-04T18:00:00.250Z"},
        {"2024-03-04 12:30", "Europe/Paris", "2024-03-04T11:30:00Z"},
        {"2024-07-04", "Europe/Paris", "2024-07-03T22:00:00Z"},
        {"2024-03-04T12:30:00", "+02:00", "2024-03-04T10:30:00Z"},
        {"2024-10-27T02:30:00", "Europe/Paris", "2024-10-27T00:30:00Z"},
        {"2018-11-04", "America/Sao_Paulo", "2018-11-04T03:00:00Z"}, /* a day without a midnight */
        {"2016-12-31T23:59:60Z", "UTC", "2017-01-01T00:00:00Z"},
        {"1948-02-29", "UTC", "1948-02-29T00:00:00Z"},
        {"0001-01-01", "UTC", "0001-01-01T00:00:00Z"},
        {"-0.5", "UTC", "1969-12-31T23:59:59.500Z"},
        {"1709555400", "Asia/Tokyo", "2024-03-04T12:30:00Z"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GTimeZone) zone = timestamp_zone(cases[i][1], NULL);
        double time = 0;
        char text[TIMESTAMP_SIZE];
        g_assert_true(timestamp_parse(cases[i][0], zone, &time, NULL));
        timestamp_format(time, text);
        g_assert_cmpstr(text, ==, cases[i][2]);
    }
}

static void bad_times_are_refused(void)
{
    static const char *const cases[][2] = {
        {"2023-02-29", "no real date"},
        {"2024-03-04T25:00", "no real date"},
        {"2201-01-02", "2200"},
        {"1709555400000", "milliseconds"},
        {"03/04/2024", "not a time"},
        {"2024-03-04T12", "not a time"},
        {"2024-03-04T12:30+25", "not a time"},
        {"2024-03-31T02:30", "clocks went forward"},
        {"", "not a time"},
    };
    g_autoptr(GTimeZone) zone = timestamp_zone("Europe/Paris", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        double time = 0;
        g_assert_false(timestamp_parse(cases[i][0], zone, &time, &error));
        g_assert_nonnull(strstr(error->message, cases[i][1]));
    }
    g_assert_null(timestamp_zone("Mars/Olympus", NULL));
    g_assert_null(timestamp_zone("UTC+2", NULL));
    g_assert_null(timestamp_zone("../zoneinfo/UTC", NULL));
}

static void times_agree_with_glib(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < 20000; i++) {
        double time =
            g_rand_double_range(random, TIMESTAMP_EARLIEST, TIMESTAMP_LATEST) / pow(10, i % 7);
        double again = 0;
        char text[TIMESTAMP_SIZE];
        timestamp_format(time, text);
        g_autofree char *seconds = g_strdup_printf("%.19sZ", text);
        g_autoptr(GDateTime) theirs = g_date_time_new_from_iso8601(seconds, NULL);
        g_assert_cmpint(g_date_time_to_unix(theirs), ==, (gint64)floor(time));
        g_assert_true(timestamp_parse(text, NULL, &again, NULL));
        g_assert_cmpfloat(again, ==, time);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/numbers/print_short", numbers_print_short);
    g_test_add_func("/numbers/read_back_exactly", numbers_read_back_exactly);
    g_test_add_func("/numbers/other_text_is_no_number", other_text_is_no_number);
    g_test_add_func("/times/are_read", times_are_read);
    g_test_add_func("/times/bad_ones_are_refused", bad_times_are_refused);
    g_test_add_func("/times/agree_with_glib", times_agree_with_glib);
    return g_test_run();
}
