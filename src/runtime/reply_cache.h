#pragma once

#include "state.h"

void reply_cache_clear(struct mailbox *mailbox);
size_t reply_cache_bytes(const struct mailbox *mailbox);
