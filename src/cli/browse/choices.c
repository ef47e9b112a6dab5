#include "choices.h"

#include "model/pasted.h"

// The caller frees it.
static char *image_pattern(const Profile *profile, const struct image *image, GError **error)
{
	if (!image || !strcmp(image->path, UNKNOWN_IMAGE))
		return fail_null(error, "the input does not say which image that is in");
	const char *name = base_name(image->path);
	for (image_id id = 0; id < profile->images->count; id++) {
		const struct image *other = profile_image(profile, id);
		if (other != image && glob_names_image(name, other))
			name = image->path;
	}
	return g_strconcat("image:", name, NULL);
}

// Arcs and a pasted report's sums cannot be filtered by their stacks, so there rows are chosen.
static bool has_only_sums(const Profile *profile)
{
	return profile_holds(profile, HOLDS_ARCS) ||
	       (profile->pasted && profile->pasted->statements->len);
}

// What --focus and --hide take for a row, or with only sums -i and -e. The caller frees it.
static char *pattern_of(struct spot spot, bool whole_image, GError **error)
{
	if (spot.row == NO_ID)
		return fail_null(error, "no row is selected");
	const Profile *profile = spot.table->scope->profile;
	struct row_names names = table_names(spot.table, spot.row);
	enum grain grain = spot.table->rows->keys.grain;
	if (grain == GRAIN_NONE || (!names.image && !names.symbol && grain != GRAIN_FILE))
		return fail_null(error, "that row is no code; b chooses what a row is");
	if (!whole_image && grain == GRAIN_FILE && names.line.file)
		return g_strconcat("file:", names.line.file, NULL);
	if (whole_image || !names.symbol || !names.name)
		return image_pattern(profile, names.image, error);
	g_autofree char *name = name_of_function(spot), *escaped = g_regex_escape_string(name, -1);
	return has_only_sums(profile) ? g_steal_pointer(&name)
				      : g_strconcat("^", escaped, "$", NULL);
}

bool choose_focus(Words *words, struct spot spot, bool whole_image, GError **error)
{
	g_autofree char *pattern = pattern_of(spot, whole_image, error);
	if (!pattern)
		return false;
	g_autofree char *item = list_item(pattern);
	if (!has_only_sums(spot.table->scope->profile))
		words_set(words, "--focus", pattern); // A second one would add samples.
	else if (glob_behind("image:", pattern) || glob_behind("file:", pattern))
		words_set(words, "--include-symbols", item);
	else
		return fail(error, "a focus needs whole stacks, but the input has only sums of "
				   "calls; F keeps the rows of one image");
	return true;
}

bool choose_hidden(Words *words, struct spot spot, bool whole_image, GError **error)
{
	g_autofree char *pattern = pattern_of(spot, whole_image, error);
	if (!pattern)
		return false;
	g_autofree char *item = list_item(pattern);
	g_autofree char *list = g_strjoin(",", item, words_value(words, "--exclude-symbols"), NULL);
	if (has_only_sums(spot.table->scope->profile))
		words_set(words, "--exclude-symbols", list);
	else
		words_add(words, "--hide", pattern);
	return true;
}

// False if no tag goes by such a label.
static bool set_tag(Words *words, const struct label *label)
{
	static const char *const tags[KEYS] = {
		[KEY_TIME] = "time:",  [KEY_COMMAND] = "comm:", [KEY_PROCESS] = "pid:",
		[KEY_THREAD] = "tid:", [KEY_CPU] = "cpu:",      [KEY_NAMED] = "label:"
	};
	if (!tags[label->key])
		return false;
	g_autofree char *value = label->key == KEY_TIME
					 ? stretch_text(label->slice, stretch_length(label->slice))
				 : !label->text            ? g_strdup_printf("%d", label->id)
				 : label->id == LABEL_LIST ? g_strdup(label->text)
							   : list_item(label->text);
	g_autofree char *named = label->name ? g_strconcat(label->name, "=", value, NULL) : NULL;
	(named ? words_add : words_set)(words, tags[label->key], named ?: value);
	return true;
}

bool choose_owner(Words *words, struct spot spot, GError **error)
{
	const struct owner *owner = table_names(spot.table, spot.row).owner;
	struct labels labels = owner ? owner->key.labels : (struct labels){ 0 };
	if (!labels.count)
		return fail(error, "the input does not say whose samples those are");
	words_drop(words, "--by");
	words_drop(words, "--slice");
	for (size_t i = 0; i < labels.count; i++) {
		if (!set_tag(words, &labels.each[i]))
			words_set(words, "--by", "state,symbol");
	}
	return true;
}

bool choose_next_event(Words *words, Answers *answers, GError **error)
{
	g_autofree char *current = g_strdup(words_value(words, "event:"));
	words_drop(words, "event:");
	g_autoptr(Words) command = words_command(words, LIST, NULL);
	const Answer *all = answers_ask(answers, command, error);
	if (!all)
		return false;
	const Scope *scope = all->task->view->scope;
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	unsigned next = 0;
	for (uint32_t class = 0; class < scope->classes->count; ++class) {
		const struct event *event = &scope_side(scope, class, SIDE_MAIN)->event;
		if (g_ptr_array_find(names, event->name, NULL))
			continue;
		g_ptr_array_add(names, (char *)event->name);
		next = g_strcmp0(event->name, current) ? next : names->len;
	}
	if (names->len < 2)
		return fail(error, "the input has only one event");
	if (next < names->len)
		words_add(words, "event:", names->pdata[next]);
	return true;
}
