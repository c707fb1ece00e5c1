/* The open alerts of a loaded session: at most one for each problem, and for each rule. */
#pragma once

#include "../changes.h"

enum { ALERT_NAMED_MOST = 20 }; /* nodes or gateways */
#define ALERT_OF_RULE "rule"

/* How the cause of an alert stands. */
struct finding {
    const char *kind, *rule;
    enum { CAUSE_GONE, CAUSE_LINGERS, CAUSE_HOLDS } cause; /* one that lingers opens no alert */
    int count;
    double time, resolve_after; /* its cause must stay gone for that long, by that clock */
    const char *quantity;       /* its name, or NULL */
};

void alerts_load(struct session *session, struct db *db); /* none if db is NULL */
bool alerts_has_open(const struct session *session, const struct finding *finding);

/* Keeps or resolves the alert. True if the finding is news, which alerts_announce() must tell. */
bool alerts_weigh(struct session *session, const struct finding *finding);
void alerts_announce(struct session *session, const struct finding *finding, const char *detail,
                     const json_t *evidence);
/* When an alert whose cause is gone will resolve, by the finding's clock; else INFINITY. */
double alerts_resolving_time(const struct session *session, const struct finding *finding);
