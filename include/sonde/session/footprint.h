/* The most memory that work on a session may add at its peak: loading it, a refit, a view of every
 * node. tests/crash/test_memory.py holds this to what is really used. */
#pragma once

#include "sonde/session/session.h"

enum { FOOTPRINT_DENSE_NODES = 800 };

static inline size_t model_footprint(const struct model_options *model, enum strategy strategy,
                                     int nodes, int edges)
{
    enum { FIXED = 16 << 20, A_NODE = 1500, AN_EDGE = 160, A_PAIR = 240, A_SPECTRAL_PAIR = 64 };
    enum { SPARSE_RANK = 250 }; /* a larger model costs what a dense one of this size does */
    bool spectral = model->preset == PRESET_PAPER || strategy == STRATEGY_LOCAL_UNCERTAINTY ||
                    strategy == STRATEGY_SPECTRAL_PROXY;
    size_t rank = nodes <= FOOTPRINT_DENSE_NODES ? nodes : SPARSE_RANK;
    size_t order = spectral ? MIN(nodes, MODEL_PAPER_MAX_NODES) : 0;
    return FIXED + (size_t)nodes * A_NODE + (size_t)edges * AN_EDGE + rank * rank * A_PAIR +
           order * order * A_SPECTRAL_PAIR;
}

/* Models are fitted one at a time, so each but the largest adds only what it holds: under half of
 * that. `held` is what the session holds already. */
static inline size_t session_footprint(const struct settings *settings, int nodes, int edges,
                                       size_t held)
{
    struct quantity_settings each[SESSION_MAX_QUANTITIES];
    settings_list_quantities(settings, each);
    size_t all = 0, largest = 0;
    for (int q = 0; q < settings->quantity_count; q++) {
        size_t bytes = model_footprint(&each[q].model, settings->strategy, nodes, edges);
        all += bytes;
        largest = MAX(largest, bytes);
    }
    size_t others = (all - largest) / 2;
    return largest + others - MIN(held, others / 2); /* a pick needs room for all at once */
}

/* The same for a session that exists, whose stored readings a fit or a rebuild holds in memory. */
static inline size_t stored_session_footprint(const struct session_status *status, size_t held)
{
    enum { A_READING = 160 };
    /* On a large graph, a fit tabulates its kernels among the readings that it looks at. */
    enum { A_FITTED_READING = 16 << 10, MOST_FITTED = 3360 };
    size_t fitted = status->node_count > FOOTPRINT_DENSE_NODES
                        ? MIN(status->progress.readings, MOST_FITTED)
                        : 0;
    return session_footprint(&status->settings, status->node_count, status->edge_count, held) +
           fitted * A_FITTED_READING +
           (size_t)MIN(status->progress.readings, MODEL_MAX_HISTORY) * A_READING;
}

/* What the nodes that report on change add to that; 0 until the session is loaded. */
size_t session_silence_footprint(const struct session *session);
