/* Silence says something only while a message would have come at once. These cut bands short where
 * the readings show that it would not. */
#pragma once

#include "../prior/series.h"

struct hearing {
    double patience;      /* a longer pause in all samples is an outage; see silence_patience() */
    double complete_from; /* earlier samples may be missing */
    double now;           /* the end of the last pause */
};

/* Cuts each band where the first outage in it begins. Both arrays may be in any order. */
void hearing_cut_outages(const struct hearing *hearing, const GArray *samples, GArray *bands);

/* Messages that are dated by their arrival may have waited. That shows when a node seems to send a
 * change sooner than it can measure one. Drops the readings so overtaken, whose times are unknown,
 * and cuts the bands that their burst ended. Samples go by time; bands by site, then time. */
void hearing_cut_backlogs(int sites, GArray *samples, GArray *bands);
