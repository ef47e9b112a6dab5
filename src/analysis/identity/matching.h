// The steps by which the things of several inputs are matched.
#pragma once

#include "model/profile.h"

// What may differ between things that count as the same.
enum strictness {
	AS_IS,     // nothing, in a single input
	BY_PATH,   // where a file was found, as in opreport's comparison of two sessions
	ANY_RUN,   // also pids and addresses, in inputs that add up
	ANY_BUILD, // also directories, versions and compiler suffixes, in any other comparison
};

enum { ON_MAIN = 1 << SIDE_MAIN, ON_BASELINE = 1 << SIDE_BASELINE };

// Which sides use each thing, as those bits. Outside a comparison all is ON_MAIN.
typedef struct {
	uint8_t *locations, *symbols, *images;
	uint8_t *applications; // by image: the sides on which it is an application
} Usage;

Usage usage_of(const Profile *profile, bool compares, unsigned jobs);
void usage_clear(Usage *usage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Usage, usage_clear)

struct matching {
	const Profile *profile;
	enum strictness strictness;
	const Usage *usage;
	image_id *image_of;
	symbol_id *symbol_of;
};

// Matches the names that a terminal's cut one may mean. The caller frees it.
GPatternSpec *cut_name_pattern(const char *cut, const char *behind);
// Makes all that `a` or `b` stands for stand under the leader of `b`.
void join_leaders(uint32_t *leaders, uint32_t count, uint32_t a, uint32_t b);

// Sets image_of by the images' names. Of equal images the first stands for all, or the last.
void match_images(const struct matching *matching, bool last_stands);
// Then pairs images that only one side has with their like on the other.
void match_renamed_images(const struct matching *matching, GPtrArray *notices);
// Then sets symbol_of.
void match_symbols(const struct matching *matching, GPtrArray *notices);
// Then, across builds, corrects it for the functions of scripts.
void match_script_functions(const struct matching *matching);

// Names of an image that one side of a comparison lacks and the other has.
struct name_gap {
	uint8_t sides; // the one that lacks them, or 0
	bool is_total;
};

// For that step: returns the gaps by image, for the caller to free. Notes those images, and the
// `rebuilt` ones that have unnamed functions.
struct name_gap *find_name_gaps(const struct matching *matching, const bool *rebuilt,
				GPtrArray *notices);
// Maps the source files that only the baseline has to their like in the new profile.
GHashTable *match_files(const struct matching *matching);
