#include "sonde/base/error.h"

GQuark sonde_error_quark(void)
{
    return g_quark_from_static_string("sonde-error");
}
