/* The model's statistical constants, each with its unit and reason. None depends on the sensor's
 * unit. Sizes of arrays and budgets of work stay with their code. */
#pragma once

/* ---- Time ---- */

static const double burst_gap = 0.5;       /* seconds; closer readings share a round */
static const double unknown_cadence = 600; /* seconds, until a second round is seen */
static const double staggered = 4;         /* usual gaps, from which a pause may end a round */
static const double timed_rounds = 16;     /* closer than a burst's, that show a timer */
static const double timer_jitter = 0.01;   /* of its period; arrivals are never so even */
static const double same_hour = 0.04;      /* days; a node this regular shows no daily cycle */
static const double outage_cadences = 50;  /* a longer gap adds nothing to the span of history */
static const double same_moment = 0.01;    /* of prior_still_for(); spares a view into the past */
static const double heading_readings = 6;  /* a direction's running mean; few, as winds veer fast */

/* ---- Kernels and climatology ---- */

static const double shortest_range = 2;       /* median distances to the nearest node */
static const double longest_range = 2;        /* root mean square distances between nodes */
static const double heat_time = 2;            /* 1 / median degree: about two edges' reach */
static const double row_doubt = 0.2;          /* readings; shrinks what a thin row has in common */
static const double typical_readings = 20;    /* a node's scale starts as this many typical ones */
static const double readings_per_glimpse = 4; /* successive readings are not independent */
static const double common_caution = 4; /* one pair of amplitudes shows its error only roughly */
static const double own_caution = 1.5;  /* nodes' errors are correlated, and do not average out */
static const double guess_rows = 20;    /* of history, that the fitted covariance counts as */
static const double knot_range = 4;     /* distances to a node's farthest knot: nearly a spline */
static const double knot_slack = 1e-6;  /* variance; keeps close knots from huge weights */
static const double least_mode = 1e-4;  /* share of a node's variance; a weaker mode is dropped */
static const double climatology_rounds = 48; /* the least history that has habits to learn */
static const double held_out_share = 0.25;   /* of history, to judge the climatology on */

/* ---- Hyperpriors: typical variances of standardised values, which sum to about 1 ---- */

static const double flat_level = 100; /* never fitted: the level is not shrunk toward any value */
static const double still_spatial = 0.1, still_local = 0.03;
static const double slow_level = 0.5, slow_spatial = 0.15, slow_local = 0.02;
static const double fast_level = 0.1, fast_spatial = 0.3, fast_local = 0.03;
static const double typical_noise = 0.025;
static const double cycle_share = 0.3;                 /* of the fast weights */
static const double history_weight = 0.2;              /* of each covariance from history */
static const double with_climatology = 0.3;            /* what is then left of the other weights */
static const double fast_rounds = 4, slow_rounds = 20; /* the typical timescales */
static const double weight_sd = 2, timescale_sd = 1.5; /* of their logarithms: weak beliefs */
static const double anchored_sd = 1;                   /* once history has been fitted */

/* ---- Fitting ---- */

static const double least_noise = 1e-6; /* standardised variance; keeps the factor sound */
static const double longest_step = 1.5; /* in a logarithm, where Newton's model still holds */
static const double lost_noise = 0.6;   /* of its sd, below which history has taken it for signal */
static const double noise_benefit =
    0.06; /* nats a reading that history must gain, to have explained it */
static const double enough_gain = 0.2;    /* nats; a smaller step changes no estimate */
static const double bend_price = 0.5;     /* nats for each doubling of the warp's bend, */
static const double bend_share = 0.005;   /* and for each reading, as they are not independent */
static const double bend_tolerance = 1.1; /* on the absolute error, beside no warp */
static const double own_doubt = 6;        /* readings that the neighbours' node scale counts as, */
static const double neighbour_doubt = 12; /* and the network's, against theirs */
static const double square_variance = 3;  /* 2 if residuals were normal and independent */
static const double most_doubt = 20;      /* times those, where nodes differ by chance alone */

/* ---- Between the nodes ---- */

static const double shape_sd = 1.5;     /* of the log of each weight in a variogram */
static const double stretch_sd = 0.15;  /* of the log of how much one direction is stretched */
static const double history_fields = 5; /* independent ones; rounds share one set of places */
static const double bias_doubt = 30;    /* nodes, with which half of a measured bias is believed */
static const double history_say = 0.7;  /* against the fitted prior, on which sensors can go */
static const double least_nugget = 0.1; /* share that stays once the sensors' noise is taken out */

/* ---- When to refit ---- */

static const double early_growth = 0.15, later_growth = 0.3; /* of the readings, between fits */
static const double afresh_below = 150;       /* readings; so that early fits forget their path */
static const double most_between_fits = 320;  /* readings: half a working set */
static const double settled_readings = 3000;  /* a fit on these has seen a whole recent log */
static const double batches_between_fits = 4; /* dense ones, from then on */
static const double alarming = 3;             /* times the innovations' variance, or the noise */
static const double least_history = 1500;     /* readings; fewer are all in the recent log */
static const double history_growth = 0.25;    /* keeps the total work linear */
static const double most_between_histories = 100000; /* readings: a fifth of what is studied */
static const double idle_changes = 0.02; /* of the readings, in a field that has yet to move, */
static const double waking_ranges = 4; /* until a value lies this many of its ranges beyond them */

/* ---- The buddy check ---- */

static const double fresh_sweeps = 4;     /* a buddy unread for longer is not asked */
static const double habit_readings = 500; /* of a node; long, so that a drift is not learned */
static const double tail_nodes = 0.9;     /* the tail is one that a few broken nodes cannot raise */
static const double most_own_tail = 3;    /* times that: a sensor cannot raise its own bar far */
static const double least_tail = 3;       /* usual residuals */
static const double young_ranges = 2;     /* over its readings + 1: a new node may lie anywhere */
static const double record_margin = 0.15; /* of the range on its side; a new record counts extra */
static const double far_tails = 2.5;      /* beyond this a reading is held */
static const double widest_gap = 3;       /* widths of the first readings' bulk, */
static const double small_sample = 100;   /* plus this over their count; */
static const double code_gaps = 6;        /* and that many times fewer, if the value repeats */
static const double lone_gap = 20;  /* widths, if one node keeps giving such values: an odd site */
static const double crowd_gaps = 4; /* values this many times closer than their gap are a crowd */
static const double homing_ratio = 4; /* times nearer the network's values than its last reading */
static const double unsigned_lead =
    4; /* directions past half a turn, which rule out negative ones */

/* ---- Witnesses ---- */

static const double like_size = 4;       /* the largest ratio of two witnesses' residuals */
static const double plausible_steps = 4; /* of a coarse sensor beyond the range, */
static const double plausible_ratio = 4; /* or times the highest reading, that many may share */
static const double reopening =
    0.5; /* of its distance, to which a buddy's reading must cut a held one's */
static const double event_rate = 2e-5;    /* of far, real events, for each reading */
static const double event_ranges = 5;     /* beyond which they get rarer, by the cube */
static const double nearly_all = 0.75;    /* of a node's buddies, who then outweigh any yardstick */
static const double steady_share = 0.15;  /* of a residual, by which a fault's next one differs */
static const double glitch_memory = 5000; /* readings over which the rate of glitches is taken */

/* ---- Sensor health ---- */

static const double stuck_chance = 1e-6; /* of so long a run of equal values */
static const double usual_slack = 2;     /* usual residuals, within which a reading agrees */
static const double most_run_step = 3;   /* tails, so that one glitch makes no run */
static const double odd_tails = 2;       /* a reading counts against its sensor beyond this, */
static const double odd_spreads = 3;     /* or beyond this many deviations of the whole field */
static const double merely_large = 0.25; /* a reading's count if others do as much at times */
static const double uproar = 3;     /* times the usual residuals, at which buddies accuse nobody */
static const double outlasting = 2; /* times the runs that came and went by themselves */
static const double leap = 0.7; /* of an episode's largest residual; a fault comes or goes in one */

/* ---- Intervals ---- */

static const double calibration_readings = 200; /* how far back the factor on variances looks */
static const double miss_share = 0.04; /* under 5%: misses come in runs, which a tracker lags */
static const double miss_push = 0.2;   /* what one miss adds to the variances, */
static const double reach_push = 0.06; /* and to the interval's reach on its side */
static const double least_reach = 1.4, most_reach = 6; /* deviations */
static const double most_weight = 3;      /* of one reading, whose node had waited long */
static const double least_factor = 0.3;   /* a calm must not shrink the variances without end */
static const double recent_readings = 12; /* of the alarm that asks for a refit */
static const double largest_square = 16;  /* one innovation counts as four deviations at most */
static const double least_spread = 0.25;  /* of the uncut sd: a bound makes nothing certain */
static const double stray_share = 0.02;   /* of a direction's readings, that may be error codes */
static const double floor_nats = 3;       /* of predicted negatives that never came */
static const double floor_edge = 0.1;     /* of the range: skewed values begin this near zero */

/* ---- Outages ---- */

static const double testable_lead = 0.25; /* of the readings' span; longer trials are all alike */
static const double least_field = 0.25;   /* of a variance; misses that are noise tell little */
static const double least_growth = 0.7, most_growth = 1.5; /* powers of an untested lead, */
static const double growth_fade = 0.85;                    /* which keep this at each doubling */

/* ---- Smoothing ---- */

static const double steps_a_sweep = 16;  /* for staggered readings, while each node is read once */
static const double cycle_memory = 10;   /* periods, over which a cycle's shape changes */
static const double outline_caution = 2; /* on variances, as neighbours' leftovers are alike */
static const double gust_steps = 0.5;    /* over which a step's scale spills into the next */
static const double gust_doubt = 4;      /* Student's degrees of freedom for each step's scale, */
static const double tail_doubt = 4;      /* and for each reading's noise */
static const double most_gust = 1e4;     /* times the usual variance; keeps the filter sound */

/* ---- The study of history ---- */

static const double least_density = 0.3;    /* of cells read, to learn dynamics from */
static const double disturbance_doubt = 60; /* rounds that the prior's disturbance counts as, */
static const double noise_doubt = 5;        /* and its noise */
static const double coupling_doubt = 10;    /* the ridge, for each node, in a step's variances */
static const double longest_memory = 1024;  /* rounds in which a learned system must settle */
static const double most_hidden = 0.12;     /* of the readings, so that the rest stay as dense */
static const double blackout_share = 0.25;  /* of those, that are hidden at all nodes at once */
static const double longest_hidden = 64, longest_blackout = 8; /* rounds */
static const double gap_doubt = 200;     /* hidden readings that all gaps count as, for one kind */
static const double most_optimism = 0.3; /* of a deviation, that a short history hides */
static const double clear_gain = 0.01;   /* of the error at hidden readings; less may be chance */
static const double hidden_caution = 1;  /* over their count's root: a 2% point's standard error */

/* ---- Silence ---- */

static const double delta_slack = 0.05; /* of a delta, as nodes round what they compare */
static const double band_variance =
    0.19;                              /* squared deltas: 1 - 8 / pi^2, of a silent random walk */
static const double band_doubt = 0.01; /* that a band is wrong though nothing was lost */
static const double least_band_say = 0.05; /* of the precision, so that a band is never a reading
                                              of negative variance */
static const double cavity_stretch = 0.55; /* Student's scale over the sd; 0.71 would match it */
static const double cavity_floor = 0.05;   /* of the band, as its earlier steps are counted again */
static const double holding_say = 0.15;    /* a fit to readings sent on change moves too eagerly */
static const double heading_doubt = 20;    /* pairs of messages that no persistence counts as */
static const double outage_pauses = 30;  /* usual pauses between messages, that no calm explains; */
static const double outlasting_calm = 4; /* and times the longest calm or sample interval so far */
static const double silent_share = 0.25; /* of the nodes, from which bands inform the others too */
static const double nowcast_lifetime =
    0.25;                                 /* sample intervals: nodes have hardly measured again */
static const double nowcast_drift = 0.25; /* of the scale or the loss rate, that outdates a patch */
static const double typical_loss = 0.02, loss_messages = 20; /* and the messages it counts as */
static const double most_loss = 0.9;
static const double doubled_within = 0.5; /* deltas either side of a jump of two */
static const double unseen_break = 0.5;   /* of lost messages, whose nodes nothing pushes out */
static const double pushed_break = 3, most_break = 10; /* on the odds that it was pushed out */
static const double momentum_pairs = 50;       /* of readings, to tell the change over a lag */
static const double heartbeat_gaps = 4;        /* usual gaps between messages: a few percent more */
static const double longest_heartbeat = 86400; /* seconds; a dead node shows within a day, */
static const double heartbeat_samples = 24;    /* or this many samples if they are far apart */

/* ---- Picks ---- */

/* Under a warp, 1 would weigh variances exactly as in the sensor's unit. Less leaves some readings
 * for the nodes believed quiet, whose jumps nothing else would reveal. */
static const double slope_power = 0.8;

/* ---- The audit ---- */

static const double audit_sample = 48;     /* nodes: enough to see a change at one in ten */
static const double audit_watched = 0.125; /* they are read within this share of the span, */
static const double audit_cycle = 0.1;     /* of the cycle, and within the fast timescale */
static const double least_audit_gap = 60;  /* seconds, so that a survey can finish */
static const double most_audit_rest = 16;  /* times as long, under a loose target */
static const double nodes_an_audit = 16, most_audits = 4; /* owed at once, after a pause */
static const double audit_turn = 0.5;  /* of a round robin; a node that waited less pays in part */
static const double blind_share = 0.9; /* of a forecast's variance: hides thrice the map's error */
static const double quiet_audit = 0.5; /* of the mean variability, added to each node's own */
static const double audit_readings = 40;     /* how far back its errors count; storms come fast */
static const double audit_doubt = 5;         /* readings that the model's own word counts as */
static const double most_audit_square = 25;  /* times the usual: one miss counts as five at most */
static const double least_audit_ratio = 0.8; /* of variances: a calm earns little trust */

/* ---- Plans ---- */

static const double diffusion_readings = 500; /* of a node; long, so that storms are remembered */
static const double diffusion_doubt = 4;      /* readings that the network's rate counts as, */
static const double own_diffusion = 0.9;      /* and the most say that a node's own gets */
static const double diffusion_say = 0.7;      /* in a node's share, against the model's scale */
static const double most_drift = 4.5;         /* targets that a node may wander while it sleeps */
static const double sleep_growth = 0.5; /* usual intervals, times the root of how many were seen */
static const double first_day_sleep = 2700; /* seconds, until a whole day has been seen, */
static const double first_day_rounds = 3;   /* or this many rounds if they are far apart */
static const double stagger_ratio = 2.2;    /* of the longest to the shortest among like nodes */
