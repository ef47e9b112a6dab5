#include "model/spec.h"
#include "model/names.h"

#include <fnmatch.h>

static const char *const tag_names[] = {
	[TAG_ARCHIVE] = "archive:",
	[TAG_SESSION] = "session:",
	[TAG_SESSION_EXCLUDE] = "session-exclude:",
	[TAG_IMAGE] = "image:",
	[TAG_IMAGE_EXCLUDE] = "image-exclude:",
	[TAG_LIB_IMAGE] = "lib-image:",
	[TAG_EVENT] = "event:",
	[TAG_COUNT] = "count:",
	[TAG_UNIT_MASK] = "unit-mask:",
	[TAG_TID] = "tid:",
	[TAG_TGID] = "tgid:",
	[TAG_CPU] = "cpu:",
	[TAG_COMM] = "comm:",
	[TAG_COMM_EXCLUDE] = "comm-exclude:",
	[TAG_LABEL] = "label:",
	[TAG_TIME] = "time:",
	[TAG_REPORT] = "report:",
};

// The keys of the tags that go by labels.
static const struct {
	enum tag tag;
	enum key key;
} label_tags[] = {
	{ TAG_TID, KEY_THREAD },   { TAG_TGID, KEY_PROCESS },         { TAG_CPU, KEY_CPU },
	{ TAG_COMM, KEY_COMMAND }, { TAG_COMM_EXCLUDE, KEY_COMMAND }, { TAG_LABEL, KEY_NAMED },
};

Spec *spec_new(void)
{
	Spec *spec = g_new0(Spec, 1);
	for (enum tag tag = 0; tag < TAGS; tag++)
		spec->values[tag] = g_ptr_array_new_with_free_func(g_free);
	return spec;
}

Spec *spec_copy(const Spec *spec)
{
	Spec *copy = g_memdup2(spec, sizeof *spec);
	for (enum tag tag = 0; tag < TAGS; tag++) {
		copy->values[tag] = g_ptr_array_new_with_free_func(g_free);
		for (unsigned i = 0; i < spec->values[tag]->len; i++)
			spec_add_value(copy, tag, spec->values[tag]->pdata[i]);
	}
	return copy;
}

void spec_free(Spec *spec)
{
	for (enum tag tag = 0; tag < TAGS; tag++)
		g_ptr_array_unref(spec->values[tag]);
	g_free(spec);
}

enum tag spec_tag_of(const char *argument)
{
	for (enum tag tag = 0; tag < G_N_ELEMENTS(tag_names); tag++) {
		if (g_str_has_prefix(argument, tag_names[tag]))
			return tag;
	}
	return g_str_has_prefix(argument, "pid:") ? TAG_TGID : TAGS;
}

void spec_add_value(Spec *spec, enum tag tag, const char *value)
{
	g_ptr_array_add(spec->values[tag], g_strdup(value));
}

void split_list(const char *list, GPtrArray *items)
{
	g_autoptr(GString) item = g_string_new(NULL);
	for (const char *at = list;; at++) {
		if (at[0] == '\\' && at[1] == ',') {
			g_string_append_c(item, *++at);
		} else if (*at && *at != ',') {
			g_string_append_c(item, *at);
		} else {
			if (item->len)
				g_ptr_array_add(items, g_strdup(item->str));
			g_string_truncate(item, 0);
			if (!*at)
				return;
		}
	}
}

static bool parse_number(const char *text, uint64_t *value)
{
	return span_to_number(span_of(text), g_str_has_prefix(text, "0x") ? 16 : 10, value);
}

static bool is_numeric(enum tag tag)
{
	return tag >= TAG_COUNT && tag <= TAG_CPU;
}

// Scripts pass these with an unset variable. In opreport the other tags then match nothing.
static bool may_be_empty(enum tag tag)
{
	return tag == TAG_ARCHIVE || tag == TAG_SESSION || tag == TAG_SESSION_EXCLUDE ||
	       tag == TAG_IMAGE || tag == TAG_IMAGE_EXCLUDE || tag == TAG_LIB_IMAGE;
}

static bool add_label_tag(Spec *spec, const char *value, GError **error)
{
	const char *equals = strchr(value, '=');
	if (!equals || equals == value || !equals[1])
		return fail(error, "label:%s: expected NAME=GLOBS, such as label:route=/search",
			    value);
	spec_add_value(spec, TAG_LABEL, value);
	return true;
}

void spec_drop_label(Spec *spec, const char *argument)
{
	if (spec_tag_of(argument) != TAG_LABEL)
		return;
	const char *value = argument + strlen(tag_names[TAG_LABEL]);
	GPtrArray *values = spec->values[TAG_LABEL];
	for (unsigned i = values->len; i--;) {
		if (!strncmp(values->pdata[i], value, strcspn(value, "=") + 1))
			g_ptr_array_remove_index(values, i);
	}
}

bool spec_add_tag(Spec *spec, const char *argument, GError **error)
{
	enum tag tag = spec_tag_of(argument);
	g_assert(tag < TAGS);
	const char *list = strchr(argument, ':') + 1;
	GPtrArray *values = spec->values[tag];
	if (tag == TAG_LABEL)
		return add_label_tag(spec, list, error);
	g_ptr_array_set_size(values, 0);
	if (tag == TAG_ARCHIVE)
		spec->system_session = !*list;
	if (!*list)
		return may_be_empty(tag) || fail(error, "%s needs a value", argument);
	if (tag == TAG_TIME && !time_range_parse(list, &spec->times))
		return fail(error,
			    "%s: expected START-END, such as time:0.5-2, time:20ms-30ms or "
			    "time:10%%-20%%",
			    argument);
	if (tag == TAG_REPORT && (!parse_number(list, &spec->report) || !spec->report))
		return fail(error, "%s: expected a number from 1 up", argument);

	if (tag == TAG_ARCHIVE)
		spec_add_value(spec, tag, list);
	else
		split_list(list, values);
	// The names of perf events may hold commas themselves.
	if (tag == TAG_EVENT && values->len > 1)
		spec_add_value(spec, tag, list);
	for (unsigned i = 0; i < values->len; i++) {
		uint64_t number;
		if ((is_numeric(tag) || tag == TAG_EVENT) && !strcmp(values->pdata[i], "all"))
			g_ptr_array_set_size(values, 0);
		else if (is_numeric(tag) && !parse_number(values->pdata[i], &number))
			return fail(error, "%s: \"%s\" is not a number", argument,
				    (char *)values->pdata[i]);
	}
	return true;
}

// Whether a numeric tag is absent or lists `value`. ANY matches no number.
static bool takes_number(const Spec *spec, enum tag tag, int64_t value)
{
	const GPtrArray *values = spec->values[tag];
	for (unsigned i = 0; i < values->len; i++) {
		uint64_t number;
		if (parse_number(values->pdata[i], &number) && value >= 0 &&
		    number == (uint64_t)value)
			return true;
	}
	return !values->len;
}

// "cycles" also names perf's "cycles:u" and "cycles/period=9/".
static bool names_event(const char *wanted, const char *name)
{
	return g_str_has_prefix(name, wanted) && strchr(":/", name[strlen(wanted)]);
}

bool spec_takes_event(const Spec *spec, const struct event *event)
{
	const GPtrArray *names = spec->values[TAG_EVENT];
	bool named = !names->len;
	for (unsigned i = 0; i < names->len; i++)
		named |= names_event(names->pdata[i], event->name);
	return named && takes_number(spec, TAG_UNIT_MASK, event->unit_mask) &&
	       takes_number(spec, TAG_COUNT, event->period_varies ? ANY : (int64_t)event->period);
}

static bool glob_matches(const char *glob, const char *name)
{
	return !strcmp(glob, name) || !fnmatch(glob, name, 0);
}

static bool any_glob_matches(const GPtrArray *globs, const char *name)
{
	for (unsigned i = 0; i < globs->len; i++) {
		if (glob_matches(globs->pdata[i], name))
			return true;
	}
	return false;
}

static bool has_named_label(struct labels labels, const char *tag_value)
{
	const char *equals = strchr(tag_value, '=');
	g_autofree char *name = span_dup(span_between(tag_value, equals));
	g_autoptr(GPtrArray) globs = g_ptr_array_new_with_free_func(g_free);
	split_list(equals + 1, globs);
	const struct label *label = labels_find(labels, KEY_NAMED, name);
	g_autoptr(GPtrArray) values = label ? label_values(label) : NULL;
	for (unsigned i = 0; values && i < values->len; i++) {
		if (any_glob_matches(globs, values->pdata[i]))
			return true;
	}
	return false;
}

unsigned spec_keys(const Spec *spec)
{
	unsigned keys = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(label_tags); i++)
		keys |= spec_has(spec, label_tags[i].tag) ? 1U << label_tags[i].key : 0;
	return keys;
}

bool spec_takes_labels(const Spec *spec, struct labels labels, const char *command)
{
	for (size_t i = 0; i < G_N_ELEMENTS(label_tags); i++) {
		enum tag tag = label_tags[i].tag;
		if (is_numeric(tag) &&
		    !takes_number(spec, tag, label_id(labels, label_tags[i].key)))
			return false;
	}
	for (unsigned i = 0; i < spec->values[TAG_LABEL]->len; i++) {
		if (!has_named_label(labels, spec->values[TAG_LABEL]->pdata[i]))
			return false;
	}
	return !command ||
	       ((!spec_has(spec, TAG_COMM) || any_glob_matches(spec->values[TAG_COMM], command)) &&
		!any_glob_matches(spec->values[TAG_COMM_EXCLUDE], command));
}

bool spec_takes_context(const Spec *spec, const Profile *profile, const struct context *context)
{
	return spec_takes_labels(spec, context->labels, context_command(profile, context) ?: "");
}

// Without its file, OProfile records a module as "/snd_mix", and perf as "[snd_mix]".
static struct span module_of_image(const struct image *image)
{
	struct span name = module_of_file(image->path), path = span_of(image->path);
	if (name.size || span_take(&path, "/"))
		return name.size ? name : path;
	return span_take(&path, "[") && span_ends(path, "]")
		       ? (struct span){ path.at, path.size - 1 }
		       : name;
}

// The kernel spells "-" and "," in a module's name as "_".
static bool names_module(const char *glob, const struct image *image)
{
	struct span wanted = module_of_file(glob);
	if (!wanted.size)
		return false;
	g_autofree char *one = g_strdelimit(span_dup(wanted), "-,", '_');
	g_autofree char *other = g_strdelimit(span_dup(module_of_image(image)), "-,", '_');
	return !strcmp(one, other) ||
	       (module_of_file(image->file).size && glob_matches(glob, base_name(image->file)));
}

bool glob_names_image(const char *glob, const struct image *image)
{
	// A terminal shows long names cut.
	g_autoptr(GString) uncut = strstr(glob, ELLIPSIS) ? g_string_new(glob) : NULL;
	if (uncut && g_string_replace(uncut, ELLIPSIS, "*", 0))
		glob = uncut->str;
	return glob_matches(glob, image->path) || glob_matches(glob, image->file) ||
	       glob_matches(glob, base_name(image->path)) || names_module(glob, image);
}

bool glob_names_any_image(const char *glob, const Profile *profile)
{
	for (image_id id = 0; id < profile->images->count; id++) {
		if (glob_names_image(glob, profile_image(profile, id)))
			return true;
	}
	return false;
}

static bool lists_image(const Spec *spec, enum tag tag, const struct image *image)
{
	const GPtrArray *globs = spec->values[tag];
	for_each_pointer(const char, glob, globs) {
		if (glob_names_image(glob, image))
			return true;
	}
	return false;
}

bool spec_selects_images(const Spec *spec)
{
	return spec_has(spec, TAG_IMAGE) || spec_has(spec, TAG_LIB_IMAGE) ||
	       spec_has(spec, TAG_BARE_IMAGE) || spec_has(spec, TAG_IMAGE_EXCLUDE) ||
	       spec->exclude_dependent;
}

// Names-only inputs know an application by its command name, which Linux cuts to 15 bytes.
static bool is_own_image(const struct image *application, const struct image *image)
{
	bool may_be_cut = strlen(application->path) == LONGEST_COMMAND;
	return !strcmp(application->path, image->path) ||
	       (!strchr(application->path, '/') &&
		!strncmp(application->path, base_name(image->path),
			 may_be_cut ? LONGEST_COMMAND : PATH_MAX));
}

bool spec_takes_image(const Spec *spec, const struct image *application, const struct image *image)
{
	if (spec->exclude_dependent && !is_own_image(application, image))
		return false;
	bool drops_app = lists_image(spec, TAG_IMAGE_EXCLUDE, application);
	bool drops_image = lists_image(spec, TAG_IMAGE_EXCLUDE, image);
	// As in opreport, a bare name that matches either one outranks the other's exclusion.
	if ((lists_image(spec, TAG_BARE_IMAGE, application) && !drops_app) ||
	    (lists_image(spec, TAG_BARE_IMAGE, image) && !drops_image))
		return true;
	if (drops_app || drops_image ||
	    (spec_has(spec, TAG_BARE_IMAGE) && !spec_has(spec, TAG_IMAGE)))
		return false;
	return (!spec_has(spec, TAG_IMAGE) || lists_image(spec, TAG_IMAGE, application)) &&
	       (!spec_has(spec, TAG_LIB_IMAGE) || lists_image(spec, TAG_LIB_IMAGE, image));
}
