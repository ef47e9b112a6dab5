#include "model/labels.h"

#include "base/notices.h"
#include "model/spec.h"

const struct label_key label_keys[] = {
	[KEY_TIME] = { "time", "time_slice", NULL, NULL, 0, "use perf.data or `perf script` text" },
	[KEY_COMMAND] = { "command", "command", "command", NULL, 16, "use the recording itself" },
	[KEY_PROCESS] = { "process", "tgid", "pid", "pid", 8,
			  "use perf.data, `perf script -F +pid`, or `operf --separate-thread`" },
	[KEY_THREAD] = { "thread", "tid", "tid", "tid", 8,
			 "use perf.data, `perf script`, or `operf --separate-thread`" },
	[KEY_CPU] = { "cpu", "cpu", "cpu", "CPU", 4,
		      "record with `perf record --sample-cpu` or `operf --separate-cpu`" },
	[KEY_STATE] = { "state", "thread_state", "state", NULL, 10, "add --wall or --off-cpu" },
};

const char *const state_words[] = {
	[STATE_RUNNING] = "running", [STATE_PREEMPTED] = "preempted", [STATE_WAITING] = "waiting"
};

enum state state_named(const char *word)
{
	enum state state = STATES - 1;
	while (state && strcmp(word, state_words[state]) != 0)
		state--;
	return state;
}

const struct label *labels_find(struct labels labels, enum key key, const char *name)
{
	for (size_t i = 0; i < labels.count; i++) {
		if (labels.each[i].key == key && !g_strcmp0(labels.each[i].name, name))
			return &labels.each[i];
	}
	return NULL;
}

enum state label_state(struct labels labels)
{
	const struct label *label = labels_find(labels, KEY_STATE, NULL);
	return label ? (enum state)label->id : NO_STATE;
}

unsigned labels_keys(struct labels labels)
{
	unsigned keys = 0;
	for (size_t i = 0; i < labels.count; i++)
		keys |= 1U << labels.each[i].key;
	return keys;
}

static bool is_listed(const struct label *label, const GPtrArray *names)
{
	return !label->name || !names ||
	       g_ptr_array_find_with_equal_func((GPtrArray *)names, label->name, g_str_equal, NULL);
}

uint32_t labels_add(Interner *table, struct labels labels, unsigned keys, const GPtrArray *names)
{
	g_autofree struct label *kept = g_new(struct label, labels.count + 1);
	size_t count = 0;
	for (size_t i = 0; i < labels.count; i++) {
		if (keys >> labels.each[i].key & 1 && is_listed(&labels.each[i], names))
			kept[count++] = labels.each[i];
	}
	return interner_add(table, kept, count * sizeof *kept);
}

GPtrArray *label_values(const struct label *label)
{
	GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
	if (label->id == LABEL_LIST)
		split_list(label->text, values);
	else
		g_ptr_array_add(values, g_strdup(label->text));
	return values;
}

char *describe_label_names(GHashTable *names)
{
	enum { MOST_NAMED = 12 };
	g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(names), (GCompareFunc)strcmp);
	if (!sorted)
		return g_strdup("it has no labels with names of their own, which only some pprof "
				"files hold");
	struct name_list list = name_list_new(MOST_NAMED);
	for (const GList *at = sorted; at; at = at->next)
		name_list_add(&list, span_of(at->data));
	g_autofree char *text = name_list_finish(&list);
	return g_strconcat("its labels are ", text, NULL);
}

struct labels labels_of_thread(struct thread thread, struct label room[KEYS])
{
	const int32_t ids[] = {
		[KEY_PROCESS] = thread.pid, [KEY_THREAD] = thread.tid, [KEY_CPU] = thread.cpu
	};
	size_t count = 0;
	if (thread.slice.end)
		room[count++] = (struct label){ .key = KEY_TIME, .slice = thread.slice };
	if (thread.command)
		room[count++] = (struct label){ .key = KEY_COMMAND, .text = thread.command };
	for (enum key key = KEY_PROCESS; key <= KEY_CPU; key++) {
		if (ids[key] != ANY)
			room[count++] = (struct label){ .key = key, .id = ids[key] };
	}
	if (thread.state)
		room[count++] = label_of_state(thread.state);
	return (struct labels){ room, count };
}
