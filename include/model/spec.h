// A profile specification: the inputs, and the tags that select among their samples.
#pragma once

#include "model/profile.h"

enum tag {
	TAG_ARCHIVE,
	TAG_SESSION,
	TAG_SESSION_EXCLUDE,
	TAG_IMAGE,
	TAG_IMAGE_EXCLUDE,
	TAG_LIB_IMAGE,
	TAG_EVENT,
	TAG_COUNT,
	TAG_UNIT_MASK,
	TAG_TID,
	TAG_TGID,
	TAG_CPU,
	TAG_COMM,
	TAG_COMM_EXCLUDE,
	TAG_LABEL, // each value is NAME=GLOBS
	TAG_TIME,
	TAG_REPORT,
	TAG_BARE_IMAGE, // an argument that is neither a tag nor an input
	TAG_INPUT,
	TAGS
};

typedef struct {
	GPtrArray *values[TAGS]; // strings; empty where the tag was not given
	struct time_range times; // time:
	uint64_t report;         // report:, counting from 1; or 0
	bool exclude_dependent;
	bool system_session; // archive: was empty, which opreport takes for this host's own session
} Spec;

Spec *spec_new(void);
Spec *spec_copy(const Spec *spec);
void spec_free(Spec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spec, spec_free)

// The tag that an argument starts with, or TAGS.
enum tag spec_tag_of(const char *argument);
// Adds an argument for which spec_tag_of() finds a tag. As in opreport, a later one replaces an
// earlier one of its kind, and an empty list of sessions or images is the same as none. Tags of
// named labels add up.
bool spec_add_tag(Spec *spec, const char *argument, GError **error);
void spec_add_value(Spec *spec, enum tag tag, const char *value);

// Removes the tags that go by the same named label as that argument, if it is such a tag.
void spec_drop_label(Spec *spec, const char *argument);

// Appends the items of a list to `items`. "\," is a comma within an item.
void split_list(const char *list, GPtrArray *items);

static inline bool spec_has(const Spec *spec, enum tag tag)
{
	return spec->values[tag]->len > 0;
}

// Returns the set of keys that the tags go by.
unsigned spec_keys(const Spec *spec);
// `command` stands in for the label of that key, and is NULL to leave the command untested.
bool spec_takes_labels(const Spec *spec, struct labels labels, const char *command);
// Whether the tags on labels take a context.
bool spec_takes_context(const Spec *spec, const Profile *profile, const struct context *context);
bool spec_takes_event(const Spec *spec, const struct event *event);
// Whether a glob matches an image's recorded path, its last part or the found path. A kernel module
// also goes by the name of its file. An ellipsis is any text.
bool glob_names_image(const char *glob, const struct image *image);
bool glob_names_any_image(const char *glob, const Profile *profile);
bool spec_selects_images(const Spec *spec);
// By the image tags and --exclude-dependent.
bool spec_takes_image(const Spec *spec, const struct image *application, const struct image *image);
