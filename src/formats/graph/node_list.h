/* The nodes of one file, with the attributes that matter, kept until it is known which of them
 * hold the ids and the coordinates. */
#pragma once

#include "../sheet/places.h"
#include "draft.h"

/* Where an attribute is kept. node_list_slot gives the others. */
enum {
    SLOT_CHOSEN,    /* named by the option */
    SLOT_KEY,       /* what the file's edges call the node */
    SLOT_FIRST,     /* a table's first column, if nothing else is known of it */
    SLOT_LONGITUDE, /* these five follow enum axis */
    SLOT_LATITUDE,
    SLOT_X,
    SLOT_Y,
    SLOT_ELEVATION,
    SLOT_NAMES, /* then one for each usual name of an id, and one for each setting */
    SLOT_COUNT = 64,
};

struct node_list {
    struct draft *draft;
    const char *unit; /* of `places`: "line", "feature", ... */
    GArray *places;   /* of size_t */
    GPtrArray *slots[SLOT_COUNT];
    GStringChunk *strings;
    enum decimal_mark decimal;
    enum { XY_PLANE, XY_GLOBE, XY_DRAWING } xy; /* what x and y are */
    const char *crs;                            /* as the file names it, or NULL */
    int id_slot;                                /* -1 numbers the nodes from 0 */
};

void node_list_init(struct node_list *list, struct draft *draft, const char *unit);
void node_list_clear(struct node_list *list);
typedef struct node_list NodeList;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NodeList, node_list_clear)

/* The slot of an attribute, or -1 if it is of no use. */
int node_list_slot(const struct draft *draft, const char *attribute);
bool node_list_slot_is_id(int slot);

/* The new node's row, or -1. */
int node_list_add(struct node_list *list, size_t place, GError **error);
void node_list_set(struct node_list *list, int row, int slot, const char *text);
void node_list_set_json(struct node_list *list, int row, int slot, const json_t *value);
void node_list_set_members(struct node_list *list, int row, const json_t *object);
const char *node_list_get(const struct node_list *list, int row, int slot); /* NULL if unset */

/* Says what x and y are, by the name of their coordinate reference system. */
void node_list_set_crs(struct node_list *list, const char *name);

/* Finds the decimal mark of cells that came from delimited text. */
bool node_list_settle_decimal(struct node_list *list, char separator, GError **error);

/* The best of the usual id attributes that the nodes have, or -1. With `distinct`, only one in
 * which all nodes differ. */
int node_list_find_ids(const struct node_list *list, bool distinct);

/* Lists the nodes in the draft, with their ids from the option's attribute, or else from id_slot.
 */
bool node_list_commit(struct node_list *list, int id_slot, GError **error);

/* After the commit. */
const char *node_list_id(const struct node_list *list, int row);

/* After the commit: each node's SLOT_KEY to its id. Both are borrowed from the list. */
GHashTable *node_list_ids_by_key(const struct node_list *list);
