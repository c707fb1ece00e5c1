/* Finding a quantity, by its name or by its number in the store. */
#include "names.h"

int quantity_find(const struct quantity *quantities, int count, const char *name)
{
    for (int q = 0; q < count; q++) {
        const struct quantity_record *record = &quantities[q].record;
        if (name ? g_ascii_strcasecmp(name, record->name) == 0
                 : count == 1 || record->number == QUANTITY_ORIGINAL)
            return q;
    }
    return -1;
}

int quantity_numbered(const struct session *session, int number)
{
    for (int q = 0; q < quantity_count(session); q++)
        if (session->quantities[q].record.number == number)
            return q;
    return -1;
}

int quantity_require(const struct session_status *session, const char *name, GError **error)
{
    int count = session->settings.quantity_count;
    int found = quantity_find(session->quantities, count, name);
    if (found >= 0 || !error)
        return found;
    g_autoptr(GString) list = g_string_new(NULL);
    for (int q = 0; q < count; q++)
        g_string_append_printf(list, "%s%s", q ? ", " : "", session->quantities[q].record.name);
    g_autofree char *shown =
        name ? g_utf8_make_valid(name, (gssize)strnlen(name, QUANTITY_MAX_NAME)) : NULL;
    if (!name)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "quantity is missing, and the session has several: %s", list->str);
    else if (session->settings.quantities)
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "there is no quantity '%s' (known: %s)", shown, list->str);
    else
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_INVALID,
                    "there is no quantity '%s': the session has one, and its setting 'quantities' "
                    "names none",
                    shown);
    return -1;
}

static double shortfall(const struct quantity *quantity)
{
    return quantity->record.expected_error / quantity->settings.stop.target_sd;
}

int quantity_foremost(const struct session_status *session, const char *name, GError **error)
{
    int found = quantity_require(session, name, name ? error : NULL);
    if (found >= 0 || name)
        return found;
    found = 0;
    for (int q = 1; q < session->settings.quantity_count; q++)
        if (shortfall(&session->quantities[q]) > fmax(shortfall(&session->quantities[found]), 0))
            found = q;
    return found;
}

const char *quantity_name(const struct session_status *session, int number)
{
    for (int q = 0; session->settings.quantities && q < session->known_quantities; q++)
        if (session->quantities[q].record.number == number)
            return session->quantities[q].record.name;
    return NULL;
}

const struct quantity_record *quantity_record_named(const struct session_status *session,
                                                    const char *name, GError **error)
{
    int found = name ? quantity_find(session->quantities, session->known_quantities, name) : -1;
    if (found < 0)
        found = quantity_require(session, name, error);
    return found < 0 ? NULL : &session->quantities[found].record;
}
