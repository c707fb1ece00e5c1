/* The session's rules, held against its map. */
#pragma once

#include "../changes.h"

/* With the tracker loaded. Opens and resolves their alerts, and sets when to look again. Looking
 * `far` ahead costs more now, and lets a session that is not in memory stay out of it for longer.
 */
void exceedance_judge(struct session *session, bool far);
