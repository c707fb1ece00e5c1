/* A gateway's word of what it has told a node to do. */
#include "handlers.h"

#include "sonde/session/schedule.h"

bool post_command(struct call *call, GError **error)
{
    const double longest = 1e9;
    struct node_command command = {.interval = NAN, .delta = NAN, .sample_interval = NAN};
    const char *id = NULL;
    g_autoptr(json_t) body = api_json_body(call->request, error);
    if (!body ||
        !field_only(body, "", NAMES("node", "interval", "delta", "sample_interval", "acknowledged"),
                    error) ||
        !field_text(body, "", "node", SIZE_MAX, &id, error) ||
        !field_number(body, "", "interval", 1e-3, longest, &command.interval, error) ||
        !field_number(body, "", "delta", 1e-100, 1e100, &command.delta, error) ||
        !field_number(body, "", "sample_interval", 1e-3, longest, &command.sample_interval,
                      error) ||
        !field_flag(body, "", "acknowledged", &command.acknowledged, error))
        return false;
    if (!id || isnan(command.interval) || isnan(command.delta) != isnan(command.sample_interval))
        return fail(error, SONDE_ERROR_INVALID,
                    "give node and interval, and delta and sample_interval both or neither");
    if (command.sample_interval > command.interval)
        return fail(error, SONDE_ERROR_INVALID, "sample_interval is above interval");
    if ((command.node = session_require_node(call->session, id, error)) < 0)
        return false;
    if (!isnan(command.delta) && !call_quantity(call, &command.quantity, error))
        return false;
    session_note_command(call->session, &command);
    call->status = 204;
    return true;
}
