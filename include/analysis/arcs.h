// A set of arcs between the rows of a table, with the samples that passed through each.
#pragma once

#include "analysis/groups.h"
#include "analysis/rows.h"

// Seen from a row, the two ways along an arc.
enum direction { CALLERS, CALLEES, DIRECTIONS };

struct arc {
	row_id ends[DIRECTIONS]; // the caller, then the callee
	// Under --call-sites, the first location on the line that makes the call; else NO_ID.
	location_id site;
};

// Filled first, then finished, then read. Ids count from 0 in the order in which arcs were added.
typedef struct {
	const Rows *rows;
	uint32_t count;
	Interner *ids;              // while it is filled
	GArray *each;               // struct arc, by id
	Sums *sums;                 // by id
	Groups *by_row[DIRECTIONS]; // once finished: the arcs to each row's callers, and callees
} Arcs;

Arcs *arcs_new(const Rows *rows);
void arcs_free(Arcs *arcs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arcs, arcs_free)

// What `ids` holds for each arc. It starts out zeroed.
struct arc_entry {
	uint32_t id;
	uint32_t last_record; // for whoever counts: the last record that had this arc
	bool numbered;
};

// The id of an arc whose entry was just looked up. A new arc is added.
static inline uint32_t arcs_number(Arcs *arcs, struct arc_entry *entry, struct arc arc)
{
	if (!entry->numbered) {
		*entry = (struct arc_entry){ arcs->count++, NO_ID, true };
		g_array_append_val(arcs->each, arc);
	}
	return entry->id;
}

uint32_t arcs_add(Arcs *arcs, struct arc arc);
// An end that is no row has no list of arcs.
void arcs_finish(Arcs *arcs);

static inline const struct arc *arc_at(const Arcs *arcs, uint32_t id)
{
	return &g_array_index(arcs->each, struct arc, id);
}
