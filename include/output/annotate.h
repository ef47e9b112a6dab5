// Source and assembly with samples, in opannotate's layout or in one for a terminal. A listing is
// made first, which may fail, and then printed, which cannot.
#pragma once

#include "analysis/buckets.h"
#include "base/writer.h"
#include "symbols/demangle.h"
#include "symbols/disassembly.h"
#include "symbols/source_files.h"

struct annotation_style {
	const char *command; // printable, with a blank behind each word
	bool as_opannotate;  // keep to its text even where more could be said
	struct source_places places;
	double threshold; // in percent: of files, or on a terminal of functions

	// For a terminal.
	bool on_terminal, colour, short_names;
	bool has_threshold; // from the user
	enum demangling demangling;
	unsigned width;

	// For source. The globs may be NULL.
	const GPtrArray *include_files, *exclude_files;

	// For assembly.
	bool with_source;
	struct objdump objdump;
};

// Both kinds take a table of symbols without owners, from a profile that was read with addresses,
// and annotate the rows that it shows. The table and the style must outlive the listing.
typedef struct SourceListing SourceListing;
typedef struct AssemblyListing AssemblyListing;

// Fails if none of that code has source lines.
SourceListing *source_listing_new(const Table *table, const struct annotation_style *style,
				  GPtrArray *notices, GError **error);
void source_listing_free(SourceListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceListing, source_listing_free)

void source_listing_write(Writer *out, const SourceListing *listing);

// One of its files.
struct listed_source {
	const char *name;  // as the debug information has it
	const char *found; // the real path of its text; NULL if that could not be read
	const char *path;  // where it belongs below an output directory: absolute, and without ".."
};

unsigned source_listing_count(const SourceListing *listing);
struct listed_source source_listing_file(const SourceListing *listing, unsigned index);
// The text comes first here, so that its lines keep their numbers.
void source_listing_write_file(Writer *out, const SourceListing *listing, unsigned index);

// Runs objdump. Fails if that does, or if the bytes of none of that code are known.
AssemblyListing *assembly_listing_new(const Table *table, const struct annotation_style *style,
				      GPtrArray *notices, GError **error);
void assembly_listing_free(AssemblyListing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AssemblyListing, assembly_listing_free)

void assembly_listing_write(Writer *out, const AssemblyListing *listing);

// What the lines of a listing's text stand for, from one on up to the next mark.
struct listing_mark {
	uint32_t line;   // of the text, from 0
	row_id row;      // the function
	bucket_id code;  // its locations; NO_ID if no sample has any
	uint64_t number; // in the source, or 0
	double own;      // the share of the samples that it is to blame for itself
	bool is_hottest; // of its function
	row_id target;   // the function that the instruction names, or NO_ID
};

// A location that is part of a mark's code.
struct listing_site {
	location_id location;
	bucket_id code;
};

// What a terminal gets: the hot functions, the hottest first.
struct listing_text {
	Writer *out;           // to memory
	size_t hottest;        // where the first function's hottest line starts in it, or 0
	GArray *marks, *sites; // filled unless they are NULL
};

// Fails as source_listing_new() does.
bool show_hot_source(struct listing_text *text, const Table *table,
		     const struct annotation_style *style, GPtrArray *notices, GError **error);
void assembly_listing_show(struct listing_text *text, const AssemblyListing *listing);

// The function in which most samples went on from that line, or else the one that it names. NO_ID
// if there is none.
row_id listing_callee(const struct listing_text *text, const Table *table,
		      const struct listing_mark *mark);
