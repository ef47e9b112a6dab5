// Reads the inputs of a specification, of whatever format, into a profile.
#pragma once

#include "base/concerns.h"
#include "base/progress.h"
#include "model/spec.h"
#include "symbols/demangle.h"
#include "symbols/finder.h"

// What OProfile calls a kernel that was recorded without its file: with symbols, and without.
#define KALLSYMS "/proc/kallsyms"
#define NO_VMLINUX "/no-vmlinux"

// What the view will look at. Importers keep nothing else, which is where their speed comes from.
struct needs {
	bool symbols;   // else images only, and no file is opened
	bool calls;     // stacks and arcs, else only leaves
	bool only_own;  // no callers or children are shown, though a format may carry them
	bool addresses; // of each sample, not just of its symbol
	bool addresses_for_lines; // they are wanted only to find lines, so not in code without any
	// Sets of keys: the labels to keep, besides those that tags go by; those to keep too where
	// the input has columns for them; and those that an input of single samples is refused
	// without.
	unsigned keys, column_keys, required_keys;
	// With BY_TIME among the keys, or with `moments`: the length of a slice; or else 0, and how
	// many slices of a round length there are to be at most.
	uint64_t slice;
	unsigned most_slices;
	// A wait that crosses the end of a slice is not divided, but has its own stretch of time as
	// its slice. Else each idle thread would have a record in every slice.
	bool whole_waits;
	bool moments; // records of that kind, where the input has times
	bool lines, inlines, branches;
	// The caller will ask the binaries for inlined calls, and is to be warned if some are
	// missing.
	bool inlines_later;
	bool inlining_sites; // see profile_inlining_sites(); `inlines` makes frames of them instead
	// A function's line is to be in the file that defines it, even if its first instruction
	// comes from another.
	bool own_files;
	// Keep the addresses, and the lines that an input states, only where that costs little.
	bool cheap_lines;
	bool other_code;     // the profile's location of that name
	bool only_my_images; // no other's lines or inlined functions will be looked at
};

static inline void need_lines_of_samples(struct needs *needs)
{
	needs->addresses_for_lines |= !needs->addresses;
	needs->addresses = true;
}

// What becomes of code without a symbol. By default it depends on the input.
enum unnamed { UNNAMED_BY_INPUT, UNNAMED_FUNCTIONS, UNNAMED_IMAGE };

// The direction of the call trees in pasted `perf report` text. By default the text must tell.
enum paste_order { PASTE_ORDER_UNSAID, PASTE_ORDER_CALLEE, PASTE_ORDER_CALLER };

struct import_options {
	struct needs needs;
	bool merges_unit_masks;
	unsigned jobs; // at least 1
	enum demangling demangling;
	enum unnamed unnamed;
	enum paste_order paste_order;
	bool off_cpu; // weigh each stack by the time that its thread then spent switched out
	bool wall;    // the same, and add the time that it ran
	const char *session_dir, *root, *kallsyms, *vmlinux; // each may be NULL
	const GPtrArray *image_paths;                        // may be NULL
	bool debuginfod;
	bool verbose, lists_sample_files;
	bool as_opreport;      // run through the `opreport` link, whose messages scripts match
	bool as_companion;     // run through the `opannotate` or `oparchive` link, likewise
	bool sessions_first;   // with no input named, a session is read even if perf.data is newer
	bool may_be_empty;     // a side without samples is no error
	bool by_operf;         // our operf has recorded it, so advice must fit that
	BinaryCache *binaries; // must outlive the profile, whose images borrow from it
	Progress *progress;
	Concerns *concerns; // of all inputs of both sides
	// If set, *archive_root gets the directory of the first archive that held a file as input.
	// Sources that no image leads to are found there. The caller frees it.
	char **archive_root;
	struct Contents *contents; // if set, it is told each file that is read; see contents.h
};

// Whether an argument names an input: "-", or anything that exists and is no object file.
bool import_is_input(const char *argument);

// Reads the specification's inputs, or the default one, as one side of the profile, the main one
// first. Messages for the user are appended to `notices`, whether or not it succeeds.
bool import_side(Profile *profile, enum side side, const Spec *spec,
		 const struct import_options *options, GPtrArray *notices, GError **error);

// After the last side: adds the lines and inlined frames that are needed, demangles, finishes the
// profile, and tells which images lack names.
bool import_finish(Profile *profile, const struct import_options *options, GPtrArray *notices,
		   GError **error);

// Adds them to a finished profile, whose binaries are still open, without reading any input. The
// options are those that it was read with, but for `needs.lines` and `needs.inlines`. It must have
// been read with `needs.addresses`, unless only the lines of symbols are wanted. Inlined frames are
// there to stay, so ask for lines before them or with them. A kernel that was named from kallsyms
// has neither. Scopes and views of the profile must be made anew.
bool import_add_lines(Profile *profile, const struct import_options *options, GPtrArray *notices,
		      GError **error);
