#include "errands.h"

#include "sonde/base/memory.h"

bool errand_accept(struct mailbox *mailbox, struct task_outcome *outcome)
{
    struct runtime *runtime = mailbox->runtime;
    struct task *task = mailbox->task;
    if (!outcome->errand.data)
        return false;
    lock_take(&runtime->lock);
    bool leaves = !mailbox->away && !mailbox->failure && !outcome->failure && !runtime->stopping;
    runtime->busy += leaves;
    lock_release(&runtime->lock);
    errand_clear(leaves ? &task->errand : &outcome->errand);
    if (!leaves)
        return false;
    g_clear_error(&task->error);
    task->errand = outcome->errand;
    task->errand_revision = mailbox->status->revision;
    mailbox->away = mailbox->leaving = task;
    return true;
}

void errand_run(struct task *task)
{
    struct runtime *runtime = task->mailbox->runtime;
    task->errand.run(task->errand.data);
    memory_release();
    lock_take(&runtime->lock);
    mailbox_post(task->mailbox, task);
    runtime->busy--; /* the mailbox is still busy */
    lock_release(&runtime->lock);
}

void errand_note_return(struct mailbox *mailbox, const struct task *task)
{
    if (mailbox->away != task)
        return;
    mailbox->away = NULL;
    lock_take(&mailbox->runtime->lock);
    mailbox_unpark(mailbox); /* those who wait for their turn */
    lock_release(&mailbox->runtime->lock);
}
