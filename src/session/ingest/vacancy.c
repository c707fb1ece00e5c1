#include "vacancy.h"

struct span {
    double first, last;
};

struct vacancy {
    double after, before;
    size_t quantities;
    struct span filled[]; /* by each sensor of each node */
};

static size_t sensor_of(const struct vacancy *vacancy, const struct gathered *new)
{
    return new->node * vacancy->quantities + new->quantity;
}

struct vacancy *vacancy_find(const struct ingest *ingest, struct db *db)
{
    const struct session *session = ingest->session;
    size_t quantities = quantity_count(session), sensors = session->known_nodes * quantities;
    struct vacancy *vacancy = g_malloc(sizeof *vacancy + sensors * sizeof *vacancy->filled);
    vacancy->quantities = quantities;
    db_times_around(db, session->record.session, ingest->chunk[ingest->count - 1].record.time,
                    &vacancy->after, &vacancy->before);
    for (size_t i = 0; i < sensors; i++)
        vacancy->filled[i] = (struct span){INFINITY, -INFINITY};
    for (size_t i = 0; i < ingest->count; i++)
        vacancy_fill(vacancy, &ingest->chunk[i]);
    return vacancy;
}

void vacancy_fill(struct vacancy *vacancy, const struct gathered *new)
{
    double time = new->record.time;
    if (new->failure || time <= vacancy->after || time >= vacancy->before)
        return;
    struct span *filled = &vacancy->filled[sensor_of(vacancy, new)];
    *filled = (struct span){MIN(filled->first, time), MAX(filled->last, time)};
}

bool vacancy_has_room(const struct vacancy *vacancy, const struct gathered *new)
{
    const struct span *filled = &vacancy->filled[sensor_of(vacancy, new)];
    double time = new->record.time;
    return time > vacancy->after && time < vacancy->before &&
           (time < filled->first || time > filled->last);
}
