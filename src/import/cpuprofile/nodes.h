// The call tree of a .cpuprofile, with the names, files and lines of its functions.
#pragma once

#include "../common/call_tree.h"
#include "document.h"

struct node {
	bool is_idle;
	// Its positionTicks are the `ticks` from `first_tick` up to `end_tick`. The last
	// has its hits without a line.
	uint32_t first_tick, end_tick;
	uint64_t hits;  // no less than its ticks
	uint64_t dealt; // how many samples got their line one by one
};

// The hits of a node, from `first` up to `end`, that are at this location.
struct tick {
	uint64_t first, end;
	location_id location;
};

typedef struct {
	GArray *each; // struct node
	Catalog *ids; // the file's, in the same order
	GArray *ticks;
	CallTree *tree;
} Nodes;

Nodes *nodes_read(struct import *import, Document *document, const json_t *root, GError **error);
void nodes_free(Nodes *nodes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Nodes, nodes_free)

// NO_ID if no node has that id.
uint32_t nodes_find(const Nodes *nodes, const json_t *id);

static inline struct node *node_at(const Nodes *nodes, uint32_t index)
{
	return &g_array_index(nodes->each, struct node, index);
}

struct share {
	location_id location;
	int64_t samples;
};

// Sets `shares` to the lines of that many more samples of a node.
void node_deal_samples(const Nodes *nodes, uint32_t index, uint64_t samples, GArray *shares);
