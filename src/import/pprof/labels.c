#include "labels.h"

#include "base/limits.h"
#include "base/writer.h"

// Returns the key that a label of that name stands for, or KEY_NAMED.
static enum key key_of(const char *name, bool is_ours)
{
	for (enum key key = 0; key < KEY_NAMED; key++) {
		if (!strcmp(name, label_keys[key].stored))
			return key;
	}
	if (!is_ours && (!strcmp(name, "comm") || !strcmp(name, "thread")))
		return KEY_COMMAND;
	return !is_ours && !strcmp(name, "pid") ? KEY_PROCESS : KEY_NAMED;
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

// Appends the label of one of our keys, unless the value is not of its kind.
static void add_keyed(GArray *all, enum key key, const struct label *named)
{
	uint64_t id;
	struct label label = { .key = key };
	if (!label_keys[key].prefix && !named->unit)
		label.text = named->text;
	else if (label_keys[key].prefix && span_to_number(span_of(named->text), 10, &id) &&
		 id <= INT32_MAX)
		label.id = (int32_t)id;
	else
		return;
	g_array_append_val(all, label);
}

static int compare_labels(const void *left, const void *right)
{
	const struct label *a = left, *b = right;
	return COMPARE(a->key, b->key) ?: g_strcmp0(a->name, b->name);
}

// A name may have several values, which become one list. Of a key's values the last one counts.
static void join_repeated(Profile *profile, GArray *all)
{
	struct label *each = (struct label *)all->data;
	unsigned kept = 0;
	for (unsigned first = 0, next; first < all->len; first = next) {
		for (next = first + 1;
		     next < all->len && !compare_labels(&each[first], &each[next]);)
			next++;
		struct label label = each[next - 1];
		if (label.name && next - first > 1) {
			g_autoptr(GString) list = g_string_new(each[first].text);
			for (unsigned i = first + 1; i < next && list->len <= MAX_NAME_BYTES; i++)
				g_string_append_printf(list, ",%s", each[i].text);
			label.text = profile_text(profile, list->str);
			label.unit = NULL;
		}
		each[kept++] = label;
	}
	g_array_set_size(all, kept);
}

void pprof_read_labels(Profile *profile, PprofFile *file, PprofFrames *frames, bool is_ours,
		       const Pprof__Sample *sample, struct sample_labels *labels)
{
	g_array_set_size(labels->all, 0);
	labels->application = is_ours ? NO_ID : pprof_frames_main_image(frames);
	labels->is_baseline = false;
	for (size_t i = 0; i < sample->n_labels; i++) {
		const Pprof__Label *stated = sample->labels[i];
		struct span name = pprof_file_text(file, stated->key);
		enum key key = key_of(name.at, is_ours);
		labels->is_baseline |= span_is(name, PPROF_BASELINE);
		if (is_ours && span_is(name, PPROF_APPLICATION)) {
			labels->application = pprof_frames_image_at(frames, stated->text);
			continue;
		}
		if (is_ours)
			span_take(&name, PPROF_NAMED);
		struct label named = named_label(profile, file, stated, name);
		if (key != KEY_NAMED)
			add_keyed(labels->all, key, &named);
		if (key == KEY_NAMED || !is_ours)
			g_array_append_val(labels->all, named);
	}
	g_array_sort(labels->all, compare_labels);
	join_repeated(profile, labels->all);
}
