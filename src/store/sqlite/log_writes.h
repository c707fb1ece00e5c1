/* A VFS that is SQLite's own, except that it hands a commit's frames to the system in one write,
 * not two for each page. It needs synchronous = FULL: until the sync, nobody else can read them. */
#pragma once

#define LOG_WRITES_VFS "sonde"

void log_writes_register(void); /* once */
