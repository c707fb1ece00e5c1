/* The sensors' step, as their values show it. */
#pragma once

struct sensor_step {
    double decimal;    /* the largest whole part of 10 of which all values are multiples, or 0 */
    double least_move; /* from a sensor's sound value to its next; 0 if none has moved */
    double least_gap;  /* from any sound value to the next */
    double last;
};

struct sensor_step sensor_step_new(void);

/* The step by which to judge this value. */
double sensor_step_follow(struct sensor_step *step, double value);

/* Takes a sound value, and its sensor's last one: NAN if there is none, or it was not sound. */
void sensor_step_learn(struct sensor_step *step, double value, double before);
