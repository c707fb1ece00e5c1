#include "sonde/learn/learn.h"

bool monitor_report(const struct monitor *monitor, double share, GError **error)
{
    return !monitor || !monitor->report || monitor->report(monitor->data, share) ||
           fail(error, SONDE_ERROR_CANCELLED, "the work was cancelled");
}
