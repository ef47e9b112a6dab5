// What every command reads: its inputs, and the places where their names are found.
#pragma once

#include "analysis/query.h"
#include "import/import.h"
#include "options.h"

// The options that say where samples and names are.
extern const struct option_row source_options[];
// The words of --merge, --separate and --demangle.
extern const struct choice merges[], separations[], demanglings[];

typedef struct {
	Spec *specs[SIDES]; // the baseline's is NULL unless there is a comparison
	enum comparison comparison;
	struct import_options import; // the command adds what it needs
	unsigned separated, merged;   // as in struct query
	bool merges_libraries;
	GPtrArray *image_paths;
} Sources;

// Fills in zeroed sources from the arguments, those options, the common ones, and --merge,
// --separate, --demangle, --tree-order, --off-cpu and --exclude-dependent. Clear them whatever the
// outcome.
bool sources_parse(Sources *sources, const Options *options, GError **error);
void sources_clear(Sources *sources);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sources, sources_clear)

// Sets the parts of a query that those options decide. The sources must outlive it.
void sources_put_into(const Sources *sources, struct query *query);
// Returns what must be read to answer a query for a report with those features.
struct needs needs_of(const struct query *query, features asked);
// Sets the keys of the labels that the query needs.
void need_labels(struct needs *needs, const struct query *query);

// Reads them into a finished profile, whose images borrow from `binaries`. `progress` may be NULL.
Profile *sources_read(const Sources *sources, BinaryCache *binaries, Progress *progress,
		      GPtrArray *notices, GError **error);
