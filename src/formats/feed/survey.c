/* The fields that have been seen, and the choice among them. */
#include "survey.h"

#include "../text/text.h"
#include "meaning.h"

enum { EXPLAINED_BYTES = 200 }; /* of field names, so that a reject's reason is not cut */

struct sighting {
    struct field field; /* first, as the key of the index */
    double value;
};

struct feed_survey {
    enum feed_protocol protocol;
    GPtrArray *sightings;
    GHashTable *index;
    GStringChunk *strings;
    bool incomplete; /* a field was left out, so no other is beyond doubt */
};

/* One webhook may state a field's unit and the next not, so an absent unit counts as any. */
static unsigned hash_field(const void *key)
{
    const char *const *labels = ((const struct field *)key)->labels;
    return g_str_hash(labels[LABEL_NAME]) +
           31 * g_str_hash(labels[LABEL_GROUP] ? labels[LABEL_GROUP] : "");
}

static gboolean same_field(const void *a, const void *b)
{
    return field_agrees(a, b);
}

struct feed_survey *feed_survey_new(enum feed_protocol protocol)
{
    struct feed_survey *survey = g_new(struct feed_survey, 1);
    *survey =
        (struct feed_survey){protocol, g_ptr_array_new_with_free_func(g_free),
                             g_hash_table_new(hash_field, same_field), g_string_chunk_new(256)};
    return survey;
}

void feed_survey_free(struct feed_survey *survey)
{
    if (!survey)
        return;
    g_hash_table_unref(survey->index);
    g_ptr_array_unref(survey->sightings);
    g_string_chunk_free(survey->strings);
    g_free(survey);
}

static struct sighting *add_sighting(struct feed_survey *survey, const struct field *field)
{
    struct sighting *sighting = g_new(struct sighting, 1);
    sighting->field = *field;
    for (const char **label = sighting->field.labels; label < sighting->field.labels + LABEL_COUNT;
         label++)
        *label = *label ? g_string_chunk_insert_const(survey->strings, *label) : NULL;
    g_ptr_array_add(survey->sightings, sighting);
    g_hash_table_add(survey->index, sighting);
    return sighting;
}

void survey_add(struct feed_survey *survey, const struct field *field, double value)
{
    bool fits = true;
    for (enum label label = 0; label < LABEL_COUNT; label++)
        fits &= !field->labels[label] ||
                strnlen(field->labels[label], MAX_LABEL_BYTES + 1) <= MAX_LABEL_BYTES;
    struct sighting *sighting = fits ? g_hash_table_lookup(survey->index, field) : NULL;
    if (!sighting && fits && survey->sightings->len < FEED_MAX_FIELDS)
        sighting = add_sighting(survey, field);
    if (sighting)
        sighting->value = value;
    survey->incomplete |= !sighting;
}

/* ---- Ranking ---- */

struct candidate {
    const struct sighting *sighting;
    enum likelihood likelihood;
};

static int likelier_first(const void *a, const void *b)
{
    return (int)((const struct candidate *)b)->likelihood -
           (int)((const struct candidate *)a)->likelihood;
}

/* By line protocol's custom, the fields beside one called `value` only describe it. */
static bool is_beside_value(const struct feed_survey *survey, const struct field *field)
{
    struct field value = {{field->labels[LABEL_GROUP], "value"}};
    return field->labels[LABEL_GROUP] && !g_str_equal(field->labels[LABEL_NAME], "value") &&
           g_hash_table_contains(survey->index, &value);
}

/* The quantities that are looked for. */
struct search {
    struct sought each[FEED_MAX_QUANTITIES];
    int count;
};

static struct search search_of(const struct feed_survey *survey, const struct feed_options *options)
{
    struct search search;
    search.count = mapping_list(options, survey->protocol, search.each);
    return search;
}

static enum likelihood weigh(const struct feed_survey *survey, const struct sighting *sighting,
                             const struct search *search, int quantity)
{
    const struct field *field = &sighting->field;
    const struct sought *sought = &search->each[quantity];
    for (int q = 0; q < search->count; q++)
        if (q != quantity && (field_is_sought(field, &search->each[q]) ||
                              label_bears_name(field->labels[LABEL_NAME], &search->each[q])))
            return FIELD_OTHER;
    enum likelihood likelihood = field_agrees(field, &sought->wanted)
                                     ? field_likelihood(field, sighting->value, sought)
                                     : FIELD_OTHER;
    return likelihood < FIELD_FITTING && !sought->wanted.labels[LABEL_NAME] &&
                   is_beside_value(survey, field)
               ? FIELD_OTHER
               : likelihood;
}

/* By their likelihood for the quantity of that set which they suit best. */
static GArray *rank(const struct feed_survey *survey, const struct search *search,
                    uint32_t quantities)
{
    GArray *candidates = g_array_new(false, false, sizeof(struct candidate));
    for (unsigned i = 0; i < survey->sightings->len; i++) {
        struct candidate candidate = {survey->sightings->pdata[i], FIELD_OTHER};
        for (int q = 0; q < search->count; q++) {
            enum likelihood likelihood =
                quantities & 1U << q ? weigh(survey, candidate.sighting, search, q) : FIELD_OTHER;
            candidate.likelihood = MAX(candidate.likelihood, likelihood);
        }
        g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, likelier_first); /* stable */
    return candidates;
}

/* The members of a mapping that choose the field, less those that are `given`. */
static json_t *members_of(const struct field *field, enum feed_protocol protocol,
                          const struct field *given)
{
    json_t *members = json_object();
    for (enum label label = 0; label < LABEL_COUNT; label++) {
        const char *member = mapping_member(protocol, label);
        if (member && !given->labels[label])
            json_object_set_new(members, member, json_string(field->labels[label]));
    }
    return members;
}

static json_t *choose(const struct feed_survey *survey, const struct search *search, int quantity)
{
    /* The likeliest rival that a field of each likelihood may have, and still be beyond doubt. */
    static const enum likelihood tolerated[] = {[FIELD_PLAUSIBLE] = FIELD_OTHER,
                                                [FIELD_FITTING] = FIELD_UNKNOWN,
                                                [FIELD_NAMESAKE] = FIELD_FITTING};
    if (survey->incomplete || survey->sightings->len == 0 || !search->each[quantity].open)
        return NULL;
    g_autoptr(GArray) candidates = rank(survey, search, 1U << quantity);
    const struct candidate *best = (struct candidate *)candidates->data;
    if (best->likelihood < (search->count > 1 ? FIELD_FITTING : FIELD_PLAUSIBLE) ||
        (candidates->len > 1 && best[1].likelihood > tolerated[best->likelihood]))
        return NULL;
    for (int q = 0; q < search->count; q++) { /* nor may it suit another quantity as well */
        struct sought other = search->each[q];
        other.wanted = search->each[quantity].wanted;
        if (q != quantity && field_likelihood(&best->sighting->field, best->sighting->value,
                                              &other) >= best->likelihood)
            return NULL;
    }
    return members_of(&best->sighting->field, survey->protocol, &search->each[quantity].wanted);
}

json_t *feed_survey_choose(const struct feed_survey *survey, const struct feed_options *options)
{
    struct search search = search_of(survey, options);
    if (!options->quantity_count)
        return choose(survey, &search, 0);
    json_t *all = NULL;
    for (int q = 0; q < search.count; q++) {
        json_t *members = choose(survey, &search, q);
        if (members)
            json_object_set_new(all = all ? all : json_object(), search.each[q].name, members);
    }
    return all;
}

/* ---- Telling the user ---- */

static void append_field(GString *out, const struct field *field)
{
    const char *group = field->labels[LABEL_GROUP], *unit = field->labels[LABEL_UNIT];
    g_string_append_printf(out, "'%s'", EXCERPT(field->labels[LABEL_NAME]));
    if (group)
        g_string_append_printf(out, " of '%s'", EXCERPT(group));
    if (unit && *unit)
        g_string_append_printf(out, " in %s", EXCERPT(unit));
}

char *feed_survey_explain(const struct feed_survey *survey, const struct feed_options *options,
                          uint32_t quantities)
{
    struct search search = search_of(survey, options);
    int quantity = MAX(g_bit_nth_lsf(quantities, -1), 0);
    const struct sought *sought = &search.each[quantity];
    const char *protocol = feed_protocol_name(survey->protocol);
    g_autofree char *setting =
        sought->named ? g_strdup_printf("quantities.%s.feed", sought->name) : g_strdup("feed");
    GString *out = g_string_new(NULL);
    if (sought->open) {
        const char *joint = "it is not clear which value to read: set ";
        for (enum label label = 0; label < LABEL_COUNT; label++) {
            const char *member = mapping_member(survey->protocol, label);
            if (member && !sought->wanted.labels[label]) {
                g_string_append_printf(out, "%s%s.%s.%s", joint, setting, protocol, member);
                joint = " and ";
            }
        }
    } else {
        g_string_printf(out, "none of the message's values is the number that %s.%s asks for",
                        setting, protocol);
    }
    g_autoptr(GArray) candidates = rank(survey, &search, 1U << quantity);
    unsigned told = 0;
    for (size_t start = out->len; told < candidates->len && out->len - start < EXPLAINED_BYTES;) {
        g_string_append(out, told ? ", " : "; seen: ");
        append_field(out, &g_array_index(candidates, struct candidate, told++).sighting->field);
    }
    if (told < candidates->len)
        g_string_append_printf(out, " and %u more", candidates->len - told);
    if (told == 0)
        g_string_assign(out, "the message has no number to read");
    return g_string_free(out, false);
}

json_t *feed_survey_to_json(const struct feed_survey *survey, const struct feed_options *options)
{
    struct search search = search_of(survey, options);
    g_autoptr(GArray) candidates = rank(survey, &search, UINT32_MAX);
    json_t *list = json_array();
    for (unsigned i = 0; i < candidates->len; i++) {
        const struct sighting *sighting = g_array_index(candidates, struct candidate, i).sighting;
        json_array_append_new(
            list, json_pack("{so so?}", "mapping",
                            members_of(&sighting->field, survey->protocol, &(struct field){0}),
                            "value", json_real(sighting->value)));
    }
    return list;
}
