/* What can be read of a session without its tracker. */
#include "state.h"

const char *session_name(const struct session *session)
{
    return session->name;
}

int64_t session_row(const struct session *session)
{
    return session->record.session;
}

const struct settings *session_settings(const struct session *session)
{
    return &session->settings;
}

struct graph *session_graph(const struct session *session)
{
    return session->graph;
}

bool session_is_loaded(const struct session *session)
{
    return session->tracking;
}

int session_graph_version(const struct session *session)
{
    return session->record.graph_version;
}

const GArray *session_leases(const struct session *session)
{
    return session->leased;
}

GHashTable *session_gateways(const struct session *session)
{
    return session->gateways;
}

const struct node_record *session_node(const struct session *session, int node)
{
    return node < session->known_nodes ? &session->nodes[node].record : NULL;
}

const struct sensor_record *session_sensor(const struct session *session, int node, int quantity)
{
    return &session->nodes[node].sensors[quantity];
}

const struct quantity *session_quantity(const struct session *session, int quantity)
{
    return &session->quantities[quantity];
}

static double or_default(double own, double fallback)
{
    return isnan(own) ? fallback : own;
}

struct node_policy session_policy(const struct session *session, int node)
{
    const struct node_policy *own = &session->nodes[node].record.policy;
    const struct node_policy *shared = &session->settings.node_defaults;
    return (struct node_policy){
        or_default(own->cost, shared->cost),
        or_default(own->importance, shared->importance),
        or_default(own->min_interval, shared->min_interval),
        or_default(own->max_silence, shared->max_silence),
        or_default(own->daily_budget, shared->daily_budget),
    };
}

double session_now(const struct session *session)
{
    if (session->settings.clock == SESSION_CLOCK_WALL)
        return session->wall_time;
    double latest = fmax(session->progress.last_time, session->progress.asked_time);
    return isnan(latest) ? 0 : latest;
}

struct session_status session_status(const struct session *session)
{
    const struct session_record *record = &session->record;
    struct session_status status = {
        .session = record->session,
        .created = record->created,
        .graph_version = record->graph_version,
        .node_count = record->node_count,
        .edge_count = record->edge_count,
        .progress = session->progress,
        .settings = session->settings,
        .quantities = session->quantities,
        .known_quantities = session->known_quantities,
        .given_settings = session->given_settings,
    };
    memcpy(status.name, session->name, sizeof status.name);
    return status;
}

double progress_rate(const struct progress *progress, double wall_time)
{
    return progress->rate * exp(-fmax(wall_time - progress->last_received, 0) / RATE_SECONDS);
}

double session_reading_rate(const struct session_status *session, double wall_time)
{
    double age = fmax(wall_time - session->created, 1); /* a young session's memory is not full */
    return progress_rate(&session->progress, wall_time) / -expm1(-age / RATE_SECONDS);
}
