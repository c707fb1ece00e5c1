/* The bytes of a command, and when one is worth sending. */
#include "../../../src/bridge/down/pace.h"
#include "../../../src/bridge/down/template.h"

static char *encode(const char *text, struct reporting wanted, double least, double *interval)
{
    struct byte_template template;
    g_assert_true(template_parse(&template, text, NULL));
    struct reporting fitted = template_fit(&template, wanted, least);
    g_autoptr(GByteArray) bytes = template_encode(&template, &fitted);
    template_clear(&template);
    GString *hex = g_string_new(NULL);
    for (unsigned i = 0; i < bytes->len; i++)
        g_string_append_printf(hex, "%02X", bytes->data[i]);
    *interval = fitted.interval;
    return g_string_free(hex, false);
}

static void test_bytes(void)
{
    static const struct {
        const char *template;
        struct reporting wanted;
        double least, interval;
        const char *bytes;
    } cases[] = {
        {"1:01{interval:u24be}", {1200.9}, 6, 1200, "010004B0"},
        {"85:ff 03 {interval:u16le}", {1200}, 1, 1200, "FF03B004"},
        {"1:{interval:u16be}", {1e6}, 1, 65535, "FFFF"},
        {"1:{interval:i8}", {1e6}, 1, 127, "7F"},
        {"1:{interval/60:u8}", {179}, 1, 120, "02"},
        {"1:{interval/60:u8}", {100}, 100, 120, "02"},
        {"1:{interval*1000:u32le}", {70}, 1, 70, "70110100"},
        {"1:{interval:u8}{sample_interval:u8}{delta*10:i16le}", {9, 0.3, 2}, 1, 9, "09020300"},
        {"1:{interval:u8}{sample_interval:u8}{delta*10:i16le}", {9, 0.01, 2}, 1, 9, "09020100"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double interval = 0;
        g_autofree char *bytes =
            encode(cases[i].template, cases[i].wanted, cases[i].least, &interval);
        g_assert_cmpstr(bytes, ==, cases[i].bytes);
        g_assert_cmpfloat_with_epsilon(interval, cases[i].interval, 1e-9);
    }
}

static void test_wrong_templates(void)
{
    static const char *const wrong[] = {"",
                                        "1:",
                                        "1:04FF",
                                        "224:{interval:u8}",
                                        "1:0{interval:u8}",
                                        "1:{interval:u16}",
                                        "1:{interval/0:u8}",
                                        "1:{interval:u8",
                                        "1:{period:u8}",
                                        "1:{interval:u8}{delta:u8}"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        struct byte_template template;
        g_autoptr(GError) error = NULL;
        g_assert_false(template_parse(&template, wrong[i], &error));
        g_assert_error(error, SONDE_ERROR, SONDE_ERROR_INVALID);
        template_clear(&template);
    }
}

static struct pace keeping(double interval)
{
    struct pace pace;
    pace_init(&pace);
    pace_hear(&pace, -interval, 1, false);
    pace_hear(&pace, 0, 2, false);
    g_assert_cmpfloat(pace.kept.interval, ==, interval);
    return pace;
}

static bool is_worth(const struct pace *pace, double now, double interval)
{
    return pace_is_worth(pace, now, &(struct reporting){interval, NAN, NAN}, 8);
}

static void test_odd_gaps(void)
{
    struct pace pace = keeping(1000);
    pace_hear(&pace, 3000, 5, false); /* two were lost */
    pace_hear(&pace, 4000, 7, false); /* a frame that was no report */
    pace_hear(&pace, 4100, 8, false); /* a button */
    pace_hear(&pace, 5100, 9, false);
    pace_hear(&pace, 5400, 1, false); /* a join */
    g_assert_false(pace_hear(&pace, 5400, 1, false));
    g_assert_cmpfloat(pace.kept.interval, ==, 1000);
    pace_hear(&pace, 6000, 2, false); /* it has been set up anew */
    pace_hear(&pace, 6600, 3, false);
    g_assert_cmpfloat(pace.kept.interval, ==, 600);
}

static void test_worth(void)
{
    struct pace pace = keeping(1000);
    g_assert_false(is_worth(&pace, 0, 850));
    g_assert_false(is_worth(&pace, 0, 1400));
    g_assert_true(is_worth(&pace, 0, 750));
    g_assert_true(is_worth(&pace, 0, 1500));

    pace_send(&pace, 0, &(struct reporting){3000, NAN, NAN});
    g_assert_false(is_worth(&pace, 1, 2000));
    g_assert_true(is_worth(&pace, 1, 1000));
}

static void test_reserve(void)
{
    struct pace pace = keeping(1000);
    for (int sent = 0; sent < 8; sent++) {
        g_assert_cmpint(is_worth(&pace, sent, 9000), ==, sent < 6);
        g_assert_true(is_worth(&pace, sent, 300));
        pace_send(&pace, sent, &(struct reporting){1000, NAN, NAN});
        pace_acknowledge(&pace);
    }
    json_auto_t *saved = pace_to_json(&pace);
    pace_from_json(&pace, saved);
    g_assert_false(is_worth(&pace, 86399, 300));
    g_assert_true(is_worth(&pace, 86400.5, 300));
}

static void test_smoothing(void)
{
    struct pace pace = keeping(1000);
    struct reporting keen = {600, NAN, NAN}, calm = {6000, NAN, NAN};
    g_assert_cmpfloat(pace_smooth(&pace, 0, calm).interval, ==, 6000);
    g_assert_cmpfloat(pace_smooth(&pace, 1, keen).interval, ==, 600);
    g_assert_cmpfloat_with_epsilon(pace_smooth(&pace, 1 + 3 * 3600, calm).interval, 1200, 1e-6);
}

static void test_losses(void)
{
    struct pace pace = keeping(1000);
    for (int frame = 3; frame < 500; frame++)
        if (frame % 5)
            pace_hear(&pace, 1000 * (frame - 2), frame, false);
    struct reporting wanted = pace_smooth(&pace, 5e5, (struct reporting){1000, NAN, NAN});
    g_assert_cmpfloat_with_epsilon(wanted.interval, 800, 20);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/template/bytes", test_bytes);
    g_test_add_func("/template/wrong", test_wrong_templates);
    g_test_add_func("/pace/odd_gaps", test_odd_gaps);
    g_test_add_func("/pace/worth", test_worth);
    g_test_add_func("/pace/reserve", test_reserve);
    g_test_add_func("/pace/smoothing", test_smoothing);
    g_test_add_func("/pace/losses", test_losses);
    return g_test_run();
}
