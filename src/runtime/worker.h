#pragma once

void worker_run(void *mailbox, void *runtime); /* one batch, as a thread pool's function */
