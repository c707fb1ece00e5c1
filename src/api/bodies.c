#include "bodies.h"

#include "sonde/base/memory.h"
#include "sonde/runtime/memory.h"

#include <malloc.h>
#include <stdatomic.h>

static const size_t small_body = 64 * KIB;
static const size_t least_budget = 32 * MIB, most_at_once = 1024 * MIB;
static atomic_size_t in_progress; /* the footprints of the bodies being parsed */

enum { AN_OBJECT = 700 }; /* bytes of a node or an edge as JSON */

static bool is_json(struct http_request *request)
{
    const char *text = g_bytes_get_data(http_body(request), NULL);
    text += strspn(text, " \t\r\n\xef\xbb\xbf");
    return *text == '{' || *text == '[';
}

static size_t count_any(const size_t *counts, const char *characters)
{
    size_t sum = 0;
    for (; *characters; characters++)
        sum += counts[(unsigned char)*characters];
    return sum;
}

/* It is counted from the text, since jansson has no limit for one parse: its allocator hook is
 * global, and could only fail a body half way, where this lets it wait for its turn. */
size_t body_footprint(struct http_request *request, enum body_kind kind)
{
    enum { A_CONTAINER = 240, A_VALUE = 100, A_CELL = 60 };
    size_t size = 0, counts[256] = {0};
    const unsigned char *text = g_bytes_get_data(http_body(request), &size);
    if (size <= small_body)
        return 0;
    if (!is_json(request) && kind != BODY_GRAPH) /* for a fit on them, and a million items */
        return kind == BODY_TABLE ? MIN(8 * size, 100 * MIB) : MIN(16 * size, 256 * MIB);
    for (size_t i = 0; i < size; i++)
        counts[text[i]]++;
    if (is_json(request))
        return size + count_any(counts, "{[") * A_CONTAINER + counts[','] * A_VALUE;
    size_t cells = count_any(counts, ",; \t\r\n<");
    return 2 * size + MIN(cells / 2, GRAPH_MAX_NODES) * AN_OBJECT +
           MIN(cells, 3 * (size_t)GRAPH_MAX_EDGES) * A_CELL;
}

bool body_claim_kept_graph(struct http_request *request, const struct graph *graph, GError **error)
{
    bool keeps_edges = g_str_equal(http_route_of(request)->method, "PATCH");
    size_t items = graph ? graph->node_count + (keeps_edges ? graph->edge_count : 0) : 0;
    return memory_claim(items * AN_OBJECT, error);
}

enum body_turn body_admit(struct http_request *request, enum body_kind kind,
                          struct runtime *runtime, size_t footprint, GError **error)
{
    size_t budget = MAX(runtime_statistics(runtime).memory_budget, least_budget);
    size_t shared = MIN(budget, most_at_once), most = is_json(request) ? shared : budget;
    if (footprint > most && (is_json(request) || kind == BODY_GRAPH)) {
        g_set_error(error, SONDE_ERROR, SONDE_ERROR_TOO_LARGE,
                    "the body has too many values: it would take %zu MiB to read, and may take "
                    "%zu%s",
                    footprint / MIB, most / MIB,
                    is_json(request) ? "; send it in parts, or as CSV" : " (see --memory)");
        return BODY_REFUSED;
    }
    size_t others = atomic_fetch_add(&in_progress, footprint);
    if (others > 0 && others + footprint > shared) {
        in_progress -= footprint;
        return BODY_WAITS;
    }
    runtime_unload_down_to(runtime, budget - MIN(others + footprint, budget));
    if (memory_claim(footprint, error))
        return BODY_ADMITTED;
    in_progress -= footprint;
    return BODY_REFUSED;
}

void body_leave(size_t footprint)
{
    if (footprint > most_at_once / 16) /* or the next body, in another arena, would add to it */
        malloc_trim(0);
    in_progress -= footprint;
}

static _Thread_local bool json_refused;

static void *allocate_for_json(size_t size)
{
    void *block = malloc(size);
    json_refused |= !block;
    return block;
}

__attribute__((constructor)) static void watch_json(void)
{
    json_set_alloc_funcs(allocate_for_json, free);
}

bool json_ran_out_of_memory(void)
{
    bool refused = json_refused;
    json_refused = false;
    return refused;
}
