/* A list of words is a string with a space before and after each. A word that is missing from these
 * lists costs the user one setting, while a wrong guess spoils a map: so they stay cautious. */
#include "meaning.h"

#include "../text/text.h"

#include <math.h>

enum { MAX_SCALES = 6 };

/* What networks measure: its names, and the spellings of each of its units. */
static const struct kind {
    const char *names, *units[MAX_SCALES];
} kinds[] = {
    {" t temp temperature tempc tempf dewpoint ",
     {" c oc cel celsius degc degreesc tempc ", " f degf degreesf fahrenheit tempf ",
      " k degk kelvin "}},
    {" rh hum humid humidity ", {" % %rh rh percent pct "}},
    {" moisture vwc ", {" % %vol %vwc percent pct ", " m3/m3 cm3/cm3 "}},
    {" pressure baro barometer ", {" hpa mbar ", " pa ", " kpa ", " bar ", " psi ", " inhg "}},
    {" pm pm1 pm25 pm10 dust ", {" ug/m3 "}},
    {" co2 co no2 o3 ozone so2 nh3 h2s ch4 voc tvoc ", {" ppm ", " ppb ", " ug/m3 ", " mg/m3 "}},
    {" light lux illuminance illumination ", {" lx lux "}},
    {" irradiance ", {" w/m2 "}},
    {" speed windspeed gust ", {" m/s ", " km/h kmh kph ", " mph ", " kn knots "}},
    {" rain rainfall precipitation ", {" mm ", " mm/h ", " inch inches "}},
    {" distance waterlevel ", {" m ", " cm ", " mm ", " ft "}},
    {" sound laeq ", {" db dba db(a) "}},
    {" ec conductivity ", {" ds/m ms/cm ", " us/cm ", " s/m "}},
    {" ph ", {" ph "}},
};

/* Names that say only that this is the reading. */
static const char generic[] = " value val reading ";

/* Words that make a field one about the device, its link or its settings. */
static const char housekeeping[] =
    " bat batt battery vbat volt volts voltage vcc vdd rssi snr signal lqi linkquality margin "
    " err errno error errors fault code status state flag flags mode valid alarm alert "
    " cnt fcnt seq sequence port id serial version firmware uplink heartbeat alive online up ping "
    " time timestamp ts uptime interval lat latitude lon lng longitude altitude "
    " device cpu mcu chip core board pcb modem disk mem "
    " min max threshold setpoint target offset calibration delta change history raw ";
static const char housekeeping_units[] = " %el el v mv dbm dbw lat lon count s ms ";

/* ChirpStack makes a measurement of each decoded field, and calls every field `value`. */
static const char chirpstack_prefix[] = "device_frmpayload_data_";

static bool lists(const char *list, const char *word, size_t length)
{
    for (const char *at = list; length > 0 && (at = memmem(at, strlen(at), word, length)); at++)
        if (at > list && at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static bool lists_text(const char *list, const char *text)
{
    return lists(list, text, strlen(text));
}

/* In small letters, and last all run together: "TempC_2" gives temp, c, 2 and tempc2. */
static GPtrArray *split_words(const char *name)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) whole = g_string_new(NULL);
    size_t start = 0;
    for (const char *at = name;; at++) {
        bool hump = at > name && g_ascii_isupper(*at) && g_ascii_islower(at[-1]);
        if ((hump || !g_ascii_isalnum(*at)) && whole->len > start) {
            g_ptr_array_add(words, g_strdup(whole->str + start));
            start = whole->len;
        }
        if (!*at)
            break;
        if (g_ascii_isalnum(*at))
            g_string_append_c(whole, g_ascii_tolower(*at));
    }
    g_ptr_array_add(words, g_strdup(whole->str));
    return words;
}

/* Whether the list has one of the words, as it is or without its number. One of fewer than
 * `shortest` letters counts only as the whole name. */
static bool lists_any(const char *list, const GPtrArray *words, size_t shortest)
{
    for (unsigned i = 0; i < words->len; i++) {
        const char *word = words->pdata[i];
        size_t stem = strcspn(word, "0123456789");
        bool whole = i + 1 == words->len;
        if ((whole || stem >= shortest) && (lists_text(list, word) || lists(list, word, stem)))
            return true;
    }
    return false;
}

static bool is_housekeeping(const char *name)
{
    g_autoptr(GPtrArray) words = split_words(name);
    return lists_any(housekeeping, words, 1);
}

/* "°C" gives degc, and "µg/m³" ug/m3. The caller frees it. */
static char *spell_unit(const char *unit)
{
    g_autofree char *folded = text_fold(unit ? unit : "");
    GString *plain = g_string_ascii_down(g_string_new(folded)); /* ℃ has become °C */
    g_string_replace(plain, "μ", "u", 0);
    g_string_replace(plain, "°", "deg", 0);
    g_string_replace(plain, " ", "", 0);
    g_string_replace(plain, "^", "", 0);
    return g_string_free(plain, false);
}

/* Which of the kind's units this is, or -1. */
static int scale_of(const struct kind *kind, const char *unit)
{
    for (int scale = 0; scale < MAX_SCALES && kind->units[scale]; scale++)
        if (lists_text(kind->units[scale], unit))
            return scale;
    return -1;
}

/* Whether one kind has both spellings for one of its units. */
static bool are_one_known_unit(const char *a, const char *b)
{
    for (const struct kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++)
        if (scale_of(kind, a) >= 0 && scale_of(kind, a) == scale_of(kind, b))
            return true;
    return false;
}

/* The one kind that the words name, or NULL. */
static const struct kind *kind_of(const GPtrArray *words)
{
    const struct kind *found = NULL;
    for (const struct kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        if (!lists_any(kind->names, words, 2))
            continue;
        if (found)
            return NULL;
        found = kind;
    }
    return found;
}

/* Whether the unit is one of the kind's, and the words state no other, as temp_f does. */
static bool kind_fits(const struct kind *kind, const GPtrArray *words, const char *unit)
{
    int own = scale_of(kind, unit);
    for (int scale = 0; scale < MAX_SCALES && kind->units[scale]; scale++)
        if (scale != own && lists_any(kind->units[scale], words, 1))
            return false;
    return own >= 0;
}

/* What a field's labels come to, once those that the user gave are set aside. */
struct clues {
    const char *subject; /* the label that says what is measured; "" if none is left */
    const char *group;   /* "" if there is none besides the subject */
    const char *unit;
    bool unassuming; /* the field claims to be the reading, or the user says that it is */
};

static struct clues gather_clues(const struct field *field, const struct field *wanted)
{
    const char *open[LABEL_COUNT];
    for (enum label label = 0; label < LABEL_COUNT; label++)
        open[label] = field->labels[label] && !wanted->labels[label] ? field->labels[label] : "";
    g_autofree char *name = g_ascii_strdown(field->labels[LABEL_NAME], -1);
    const char *group = open[LABEL_GROUP], *unit = open[LABEL_UNIT];
    if (*name && !lists_text(generic, name))
        return (struct clues){open[LABEL_NAME], group, unit,
                              wanted->labels[LABEL_NAME] || wanted->labels[LABEL_UNIT]};
    if (g_str_has_prefix(group, chirpstack_prefix))
        return (struct clues){group + strlen(chirpstack_prefix), "", unit, false};
    return (struct clues){group, "", unit, true};
}

static enum likelihood judge(const struct clues *clues, double value, const char *our_name,
                             const char *our_unit)
{
    g_autoptr(GPtrArray) words = split_words(clues->subject);
    /* A `t` of a billion is a time. */
    const struct kind *kind = fabs(value) >= 1e8 ? NULL : kind_of(words);
    g_autofree char *ours = spell_unit(our_unit), *stated = spell_unit(clues->unit);
    g_autofree char *named = spell_unit(clues->subject);
    /* Home Assistant names a measurement by its unit. */
    bool named_by_unit = !*stated && strlen(clues->subject) > 1 && are_one_known_unit(named, named);
    const char *theirs = named_by_unit ? named : stated;

    bool same_unit = *ours && (g_str_equal(ours, theirs) || are_one_known_unit(ours, theirs));
    bool fits = same_unit || (kind && !*theirs && kind_fits(kind, words, ours));
    if (*ours && (*theirs || kind) && !fits)
        return FIELD_OTHER;
    if (our_name && g_ascii_strcasecmp(clues->subject, our_name) == 0)
        return FIELD_NAMESAKE;
    if (is_housekeeping(clues->subject) || is_housekeeping(clues->group) ||
        (!fits && lists_text(housekeeping_units, theirs)))
        return FIELD_OTHER;
    if (fits)
        return FIELD_FITTING;
    return kind || clues->unassuming || are_one_known_unit(theirs, theirs) ? FIELD_PLAUSIBLE
                                                                           : FIELD_UNKNOWN;
}

enum likelihood field_likelihood(const struct field *field, double value,
                                 const struct sought *sought)
{
    struct clues clues = gather_clues(field, &sought->wanted);
    /* The user chose that name for it, so only a unit that the field itself states can deny it. */
    if (label_bears_name(field->labels[LABEL_NAME], sought) ||
        label_bears_name(clues.subject, sought)) {
        if (!*clues.unit)
            return FIELD_NAMESAKE;
        clues.subject = sought->name;
    }
    enum likelihood likelihood = judge(&clues, value, sought->name, sought->unit);
    return field->loose && likelihood == FIELD_PLAUSIBLE ? FIELD_UNKNOWN : likelihood;
}
