/* Wakes each session for a review at the time that it has stored. That is a wall time, and so these
 * timers have a sequence of their own, which a jump of the clock leaves in order. */
#include "alarms.h"
#include "mailbox.h"
#include "sonde/session/watch.h"

#include <math.h>

/* However many fall due together, as after a long stop, requests still find workers and memory. */
enum { MOST_REVIEWS = 8 };
/* Seconds before a failed review is tried again, as on a full disk; doubled each time. */
static const double first_retry = 5, last_retry = 300;

static void finish_review(void *data, GError *error)
{
    struct mailbox *mailbox = data;
    struct runtime *runtime = mailbox->runtime;
    lock_take(&runtime->lock);
    mailbox->in_review = false;
    mailbox->review_retry =
        error ? fmin(fmax(2 * mailbox->review_retry, first_retry), last_retry) : 0;
    runtime->statistics.reviews_under_way--;
    runtime->statistics.reviews++;
    runtime->statistics.failed_reviews += error != NULL;
    alarm_set(mailbox);
    alarms_ring(runtime);
    lock_release(&runtime->lock);
    g_clear_error(&error);
}

static void start_review(void *data)
{
    struct mailbox *mailbox = data;
    mailbox->in_review = true;
    mailbox->runtime->statistics.reviews_under_way++;
    mailbox_post(mailbox, task_new(TASK_EXISTING, session_review, finish_review, mailbox));
}

void alarm_set(struct mailbox *mailbox)
{
    struct runtime *runtime = mailbox->runtime;
    lock_assert_held(&runtime->lock);
    timer_cancel(&mailbox->alarm);
    if (!mailbox->status || mailbox->in_review)
        return;
    double now = runtime_wall_time(runtime), due = session_review_time(mailbox->status, now);
    runtime->alarms_time = fmax(runtime->alarms_time, now);
    if (mailbox->review_retry > 0)
        due = fmax(due, now + mailbox->review_retry);
    mailbox->alarm = (struct timer){due, start_review, mailbox};
    if (due < INFINITY)
        timer_insert(runtime->alarms, &mailbox->alarm);
}

static void set_again(G_GNUC_UNUSED void *name, void *mailbox, G_GNUC_UNUSED void *unused)
{
    alarm_set(mailbox);
}

double alarms_ring(struct runtime *runtime)
{
    const double set_back = 60; /* seconds */
    lock_assert_held(&runtime->lock);
    double now = runtime_wall_time(runtime);
    if (now < runtime->alarms_time - set_back) {
        g_hash_table_foreach(runtime->mailboxes, set_again, NULL);
        runtime->alarms_time = now;
    }
    runtime->alarms_time = fmax(runtime->alarms_time, now);
    while (!runtime->stopping && runtime->statistics.reviews_under_way < MOST_REVIEWS) {
        double left = timers_fire_first(runtime->alarms, now);
        if (left > 0)
            return left;
    }
    return INFINITY;
}
