/* A run's accounts: its messages, and how far the map and the held values were from the truth. */
#pragma once

#include "run.h"

struct books;

struct books *books_new(const struct replay *replay);
void books_free(struct books *books);
typedef struct books Books;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Books, books_free)

void books_enter(struct books *books, const struct run *run); /* a round that has ended */
struct replay_score books_score(const struct books *books, const struct run *run);
