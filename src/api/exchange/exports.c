/* The estimate and the graph as files. */
#include "handlers.h"

#include "sonde/formats/writers.h"
#include "sonde/linalg/linalg.h"

#include <math.h>

void name_download(struct http_request *request, const char *file)
{
    g_autofree char *session = g_uri_escape_string(http_param(request, "id"), NULL, false);
    const char *quantity = http_query(request, "quantity");
    g_autofree char *part = g_uri_escape_string(quantity ? quantity : "", NULL, false);
    g_autofree char *header = g_strdup_printf("attachment; filename=\"%s-%s%s%s\"", session, part,
                                              quantity ? "-" : "", file);
    http_add_header(request, "Content-Disposition", header);
}

static bool reply_with_file(struct call *call, const char *file, const char *type)
{
    name_download(call->request, file);
    call->type = type;
    return true;
}

static bool write_estimate(struct call *call, bool geojson, GError **error)
{
    struct session *session = call->session;
    double time = NAN, threshold = NAN;
    int quantity = 0;
    g_auto(Estimate) estimate = {0};
    if (!api_query_time(call->request, session_settings(session), "time", &time, error) ||
        !api_query_number(call->request, "threshold", -1e100, 1e100, &threshold, error) ||
        !call_quantity(call, &quantity, error) ||
        !session_estimate(session, quantity, time, threshold, &estimate, error))
        return false;
    const struct map *map = &estimate.map;
    g_autofree double *unknown = g_new(double, session_graph(session)->node_count);
    for (int i = 0; i < session_graph(session)->node_count; i++)
        unknown[i] = NAN;
    struct node_column columns[] = {{"mean", map->mean},
                                    {"sd", map->sd},
                                    {"predictive_sd", map->predictive_sd},
                                    {"above", map->above},
                                    {"lower", map->lower},
                                    {"upper", map->upper},
                                    {NULL}};
    if (!map->above)
        memmove(columns + 3, columns + 4, 3 * sizeof *columns);
    const struct quantity_record *record = &session_quantity(session, quantity)->record;
    /* With nothing in the map, the numbers are the prior's, and a file has no other way to say so.
     */
    for (struct node_column *column = columns; record->readings == record->held && column->name;
         column++)
        column->values = unknown;
    const struct graph *graph = session_graph(session);
    const char *system = geojson ? session_settings(session)->crs : NULL;
    g_autoptr(Crs) crs = system ? crs_new(system, error) : NULL;
    if (system && !crs)
        return false;
    if (geojson)
        write_nodes_geojson(call->text = g_string_new(NULL), graph, crs, estimate.time, columns);
    else
        write_nodes_csv(call->text = g_string_new(NULL), graph, estimate.time, columns);
    return true;
}

bool get_estimate_csv(struct call *call, GError **error)
{
    return write_estimate(call, false, error) &&
           reply_with_file(call, "estimate.csv", CSV_MEDIA_TYPE);
}

bool get_estimate_geojson(struct call *call, GError **error)
{
    return write_estimate(call, true, error) &&
           reply_with_file(call, "estimate.geojson", "application/geo+json");
}

enum { POLICY_MEMBERS = 5 };

/* Fills a column for each part of a policy that some node has of its own. Returns their values,
 * which the caller frees. */
static double *policy_columns(const struct session *session,
                              struct node_column columns[POLICY_MEMBERS + 1])
{
    size_t n = session_graph(session)->node_count;
    double *values = linalg_zeros(n, POLICY_MEMBERS);
    bool used[POLICY_MEMBERS] = {false};
    for (size_t i = 0; i < n; i++) {
        const struct node_policy *own = &session_node(session, i)->policy;
        const double members[POLICY_MEMBERS] = {own->cost, own->importance, own->min_interval,
                                                own->max_silence, own->daily_budget};
        for (size_t k = 0; k < POLICY_MEMBERS; k++)
            used[k] |= isfinite(values[k * n + i] = members[k]);
    }
    for (size_t k = 0; k < POLICY_MEMBERS; k++)
        if (used[k])
            *columns++ = (struct node_column){node_policy_names[k], values + k * n};
    *columns = (struct node_column){NULL};
    return values;
}

bool get_nodes_csv(struct call *call, GError **error G_GNUC_UNUSED)
{
    struct node_column columns[POLICY_MEMBERS + 1];
    g_autofree double *values = policy_columns(call->session, columns);
    write_nodes_csv(call->text = g_string_new(NULL), session_graph(call->session), NAN, columns);
    return reply_with_file(call, "nodes.csv", CSV_MEDIA_TYPE);
}

bool get_edges_csv(struct call *call, GError **error G_GNUC_UNUSED)
{
    write_edges_csv(call->text = g_string_new(NULL), session_graph(call->session));
    return reply_with_file(call, "edges.csv", CSV_MEDIA_TYPE);
}

bool get_graphml(struct call *call, GError **error)
{
    struct node_column columns[POLICY_MEMBERS + 1];
    g_autofree double *values = policy_columns(call->session, columns);
    return write_graphml(call->text = g_string_new(NULL), session_graph(call->session), columns,
                         error) &&
           reply_with_file(call, "graph.graphml", "application/graphml+xml");
}
