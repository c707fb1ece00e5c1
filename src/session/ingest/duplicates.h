#pragma once

#include "intake.h"

struct db *intake_reader(struct ingest *ingest);
bool intake_give_back_reader(struct ingest *ingest, GError **error);

bool intake_knows_content(struct ingest *ingest, const struct gathered *new);
void intake_forget_contents(struct ingest *ingest); /* when the chunk moves or empties */

enum id_use { ID_NEW, ID_REPEATED, ID_REUSED }; /* the last: for other content */
enum id_use intake_look_up_id(struct ingest *ingest, const struct reading_record *new);
