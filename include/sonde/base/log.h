/* One line an event on standard error, in logfmt:
 *
 *     time=2027-01-02T13:30:29.123Z level=info event=session_created session=farm nodes=12
 *
 * Values are quoted and escaped where needed, so a user's text cannot forge a field or a line. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum log_level { LOG_LEVEL_DEBUG, LOG_LEVEL_INFO, LOG_LEVEL_WARNING, LOG_LEVEL_ERROR };

/* After the event's name come pairs of a key and a string. A NULL value leaves its pair out. */
#define log_debug(...) log_event(LOG_LEVEL_DEBUG, __VA_ARGS__, NULL)
#define log_info(...) log_event(LOG_LEVEL_INFO, __VA_ARGS__, NULL)
#define log_warning(...) log_event(LOG_LEVEL_WARNING, __VA_ARGS__, NULL)
#define log_error(...) log_event(LOG_LEVEL_ERROR, __VA_ARGS__, NULL)
void log_event(enum log_level level, const char *event, ...) G_GNUC_NULL_TERMINATED;

/* A number as a value, valid until the end of the enclosing block. */
#define log_number(x)                                                                              \
    g_ascii_formatd((char[G_ASCII_DTOSTR_BUF_SIZE]){0}, G_ASCII_DTOSTR_BUF_SIZE, "%.12g",          \
                    (double)(x))

/* By name; the default is "info". False for an unknown name. Call before threads start. */
bool log_set_level(const char *name);
bool log_enabled(enum log_level level);
