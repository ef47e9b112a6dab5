#include "labels.h"

#include "base/limits.h"
#include "base/writer.h"

// Returns the key that a label of that name stands for, or KEY_NAMED.
static enum key key_of(const char *name)
{
	for (enum key key = 0; key < KEY_NAMED; key++) {
		if (!strcmp(name, label_keys[key].stored))
			return key;
	}
	if (!strcmp(name, "comm") || !strcmp(name, "thread"))
		return KEY_COMMAND;
	return !strcmp(name, "pid") ? KEY_PROCESS : KEY_NAMED;
}

static struct label named_label(Profile *profile, PprofFile *file, const Pprof__Label *stated,
				struct span name)
{
	struct label label = { .key = KEY_NAMED, .name = profile_span(profile, name) };
	char room[MOST_DIGITS];
	if (stated->text) {
		label.text = profile_span(profile, pprof_file_text(file, stated->text));
	} else {
		label.text = profile_span(profile, decimal_digits(room, stated->number));
		label.unit = profile_span(profile, pprof_file_text(file, stated->unit));
	}
	return label;
}

// Appends the label of one of our keys. Returns false if the value is not of its kind.
static bool add_keyed(GArray *all, enum key key, const struct label *named)
{
	uint64_t id;
	struct time_range range;
	struct label label = { .key = key };
	if (key == KEY_COMMAND && !named->unit) {
		label.text = named->text;
	} else if (key == KEY_STATE && state_named(named->text)) {
		label = label_of_state(state_named(named->text));
	} else if (key == KEY_TIME && time_range_parse(named->text, &range) &&
		   range.to.kind == BOUND_PLAIN && range.from.kind == BOUND_PLAIN &&
		   range.from.value < range.to.value) {
		label.slice = (struct stretch){ range.from.value, range.to.value };
	} else if (label_keys[key].prefix && span_to_number(span_of(named->text), 10, &id) &&
		   id <= INT32_MAX) {
		label.id = (int32_t)id;
	} else {
		return false;
	}
	g_array_append_val(all, label);
	return true;
}

static int compare_labels(const void *left, const void *right)
{
	const struct label *a = left, *b = right;
	return COMPARE(a->key, b->key) ?: g_strcmp0(a->name, b->name);
}

static struct label list_of(Profile *profile, const struct label *first, const struct label *end)
{
	struct label label = { KEY_NAMED, LABEL_LIST, first->name, .unit = first->unit };
	g_autoptr(GString) list = g_string_new(NULL);
	for (const struct label *at = first; at < end && list->len <= MAX_NAME_BYTES; at++) {
		g_autoptr(GString) value = g_string_new(at->text);
		g_string_replace(value, ",", "\\,", 0);
		g_string_append_printf(list, "%s%s", at > first ? "," : "", value->str);
		label.unit = at->unit == label.unit ? label.unit : NULL;
	}
	label.text = profile_text(profile, list->str);
	return label;
}

// A name may have several values, which become one list. Of a key's values the first one counts.
static void join_repeated(Profile *profile, GArray *all)
{
	struct label *each = (struct label *)all->data, *end = each + all->len, *kept = each;
	for (struct label *first = each, *next = each; first < end; first = next) {
		while (next < end && !compare_labels(first, next))
			next++;
		*kept++ = first->name && next - first > 1 ? list_of(profile, first, next) : *first;
	}
	g_array_set_size(all, (unsigned)(kept - each));
}

void pprof_read_labels(Profile *profile, PprofFile *file, PprofFrames *frames, bool is_ours,
		       const Pprof__Sample *sample, struct sample_labels *labels)
{
	g_array_set_size(labels->all, 0);
	labels->application = is_ours ? NO_ID : pprof_frames_main_image(frames);
	labels->is_baseline = labels->has_columns = false;
	for (size_t i = 0; i < sample->n_labels; i++) {
		const Pprof__Label *stated = sample->labels[i];
		struct span name = pprof_file_text(file, stated->key);
		labels->is_baseline |= span_is(name, PPROF_BASELINE);
		if (is_ours && span_is(name, PPROF_APPLICATION)) {
			labels->application = pprof_frames_image_at(frames, stated->text);
			continue;
		}
		bool is_copied = !is_ours || span_take(&name, PPROF_NAMED);
		enum key key = key_of(name.at);
		// Go writes an empty value like this, and pprof takes it for no label. An id may be
		// 0.
		if (!stated->text && !stated->number && !stated->unit && !(1U << key & BY_IDS))
			continue;
		is_copied |= key == KEY_NAMED || !span_is(name, label_keys[key].stored);
		struct label named = named_label(profile, file, stated, name);
		is_copied |= key != KEY_NAMED && !add_keyed(labels->all, key, &named);
		if (is_copied)
			g_array_append_val(labels->all, named);
		// Our own threads and CPUs are the columns that were asked for when the file was
		// written.
		labels->has_columns |= !is_copied && 1U << key & BY_IDS;
	}
	g_array_sort(labels->all, compare_labels);
	join_repeated(profile, labels->all);
}
