/* A small network is smoothed whole. A larger one is cut into patches of neighbours, its targets,
 * each with a halo of the sites that say most of them, and the outline of the rest. So the work
 * grows as the network does. */
#pragma once

#include "course.h"
#include "outline.h"

enum {
    WHOLE_SITES = 64,
    PATCH_TARGETS = 32,
    PATCH_HALO = 20,
};

struct patches {
    const struct prior *prior;
    const struct graph *sites;
    const struct table *table;
    int count;
    int *order;              /* the sites, patch after patch */
    bool *heard;             /* has the site a cell in the table? */
    int *listed;             /* for each site, the last patch that it was a candidate for, + 1 */
    double *workspace;       /* of kernel_column */
    struct outline *outline; /* NULL until a patch needs it */
};

/* Borrows its arguments. */
struct patches patches_new(const struct prior *prior, const struct graph *sites,
                           const struct table *table);
void patches_clear(struct patches *patches);
typedef struct patches Patches;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Patches, patches_clear)

struct patch {
    int targets, count; /* of sites; the targets come first */
    int site[WHOLE_SITES];
    bool outlined;
};

/* Its targets alone, which is cheap. */
struct patch patch_begin(const struct patches *patches, int index);
/* Adds the halo, and the outline if the patch's own readings are thin in those steps. */
void patch_surround(struct patches *patches, int index, int first_step, int steps,
                    struct patch *patch);

/* with_level: whether the values may lie anywhere, or about the prior's centre. */
struct system *patch_system(const struct patches *patches, const struct patch *patch,
                            bool with_level);
struct course patch_course(const struct patches *patches, const struct patch *patch, int first_step,
                           int steps);
