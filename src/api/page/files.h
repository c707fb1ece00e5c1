/* The dashboard's files. scripts/bundle_page.py writes them from www/ during the build. */
#pragma once

#include <stddef.h>

struct page_bytes {
    const char *data;
    size_t size;
};

struct page_file {
    const char *name; /* below /assets/; it begins with a digest of all the files */
    const char *type;
    struct page_bytes plain, gzipped;
};

extern const struct page_file page_index;
extern const struct page_file page_assets[]; /* ends with a NULL name */
