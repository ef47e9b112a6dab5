#include "analysis/owners.h"

#include "model/names.h"

static struct owner *add_owner(Owners *owners, struct owner_identity key, owner_id *id)
{
	owner_id next = owners->all->count;
	*id = catalog_add(owners->all, &key);
	struct owner *owner = catalog_at(owners->all, *id);
	if (*id == next) {
		owner->name = label_command(key.labels);
		owner->pid = label_id(key.labels, KEY_PROCESS);
	}
	return owner;
}

static const char *command_of(const Profile *profile, const struct context *context,
			      GHashTable *spellings)
{
	const char *name = context_command(profile, context);
	if (!name || !strcmp(name, UNKNOWN_IMAGE))
		return NULL;
	// Keys are compared as pointers, and the end of a path is no interned string.
	if (!g_hash_table_contains(spellings, name))
		g_hash_table_add(spellings, (char *)name);
	return g_hash_table_lookup(spellings, name);
}

// Whether a thread has the name that it got from its program.
static bool is_named_after(const char *command, const struct image *program)
{
	return command && !strncmp(command, image_brief_path(program), LONGEST_COMMAND);
}

// By image: the name that the new profile's threads got from that program. The caller frees it.
static const char **commands_of_programs(const Scope *scope, GHashTable *spellings)
{
	const Profile *profile = scope->profile;
	const char **commands = g_new0(const char *, profile->images->count + 1);
	for (context_id id = 0; id < profile->contexts->count; id++) {
		const struct context *context = profile_context(profile, id);
		const char *command = command_of(profile, context, spellings);
		if (scope->selection->taken[id] && context_side(profile, id) == SIDE_MAIN &&
		    context->application != NO_ID &&
		    is_named_after(command, profile_image(profile, context->application)))
			commands[scope->identities->image_of[context->application]] = command;
	}
	return commands;
}

// The threads of a renamed program are compared with those that have its new name.
static const char *command_to_compare(const Scope *scope, const struct context *context,
				      const char *const *of_programs, GHashTable *spellings)
{
	const char *command = command_of(scope->profile, context, spellings);
	if (context->application == NO_ID ||
	    !is_named_after(command, profile_image(scope->profile, context->application)))
		return command;
	return of_programs[scope->identities->image_of[context->application]] ?: command;
}

// Ids mean nothing from one recording to the next, unless the two sides were cut from the same one.
static bool ids_compare(const Scope *scope)
{
	const Profile *profile = scope->profile;
	if (!scope_compares(scope))
		return true;
	g_autoptr(Interner) threads = interner_new(0);
	for (context_id id = 0; id < profile->contexts->count; id++) {
		struct labels labels = profile_context(profile, id)->labels;
		int32_t thread = label_id(labels, labels_keys(labels) & BY_THREAD ? KEY_THREAD
										  : KEY_PROCESS);
		if (!scope->selection->taken[id])
			continue;
		if (context_side(profile, id) == SIDE_MAIN)
			interner_add(threads, &thread, sizeof thread);
		else if (thread > 0 && interner_find(threads, &thread, sizeof thread) != NO_ID)
			return true;
	}
	return false;
}

// A baseline may well lack a named label that the new profile has, so one side is enough for those.
static bool check_named(const Scope *scope, GError **error)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	for (context_id id = 0; id < scope->profile->contexts->count; id++) {
		struct labels labels = profile_context(scope->profile, id)->labels;
		for (size_t i = 0; scope->selection->taken[id] && i < labels.count; i++) {
			if (labels.each[i].name)
				g_hash_table_add(known, (char *)labels.each[i].name);
		}
	}
	const GPtrArray *names = scope->query->label_names;
	for (unsigned i = 0; names && i < names->len; i++) {
		if (g_hash_table_contains(known, names->pdata[i]))
			continue;
		g_autofree char *others = describe_label_names(known);
		return fail(error, "--by=label:%s: no sample of the input has that label; %s",
			    (char *)names->pdata[i], others);
	}
	return true;
}

static bool check_known(const Scope *scope, unsigned keys, GHashTable *spellings, GError **error)
{
	unsigned known[SIDES] = { 0, scope_compares(scope) ? 0 : keys };
	for (context_id id = 0; id < scope->profile->contexts->count; id++) {
		const struct context *context = profile_context(scope->profile, id);
		if (scope->selection->taken[id])
			known[context_side(scope->profile, id)] |=
				labels_keys(context->labels) |
				(command_of(scope->profile, context, spellings) ? BY_COMMAND : 0);
	}
	// What an importer kept besides must not change the answer.
	known[SIDE_MAIN] &= query_row_keys(scope->query);
	for (enum key key = 0; key < KEY_NAMED; key++) {
		const struct label_key *spelled = &label_keys[key];
		if ((keys & ~(known[SIDE_MAIN] & known[SIDE_BASELINE])) >> key & 1)
			return fail(
				error, "--by=%s: the %s does not say which %s a sample is of; %s",
				spelled->word, known[SIDE_MAIN] >> key & 1 ? "baseline" : "input",
				spelled->word, spelled->advice);
	}
	return !(keys & BY_NAMED) || check_named(scope, error);
}

// A process goes by the name of its first thread, or else by that of its application.
static void offer_name(const Scope *scope, struct owner *owner, context_id id,
		       GHashTable *spellings)
{
	struct context context = *profile_context(scope->profile, id);
	int32_t tid = label_id(context.labels, KEY_THREAD);
	double weight = 1 + MAX(scope->profile->totals[id].samples.weight, 0);
	if (!(labels_keys(owner->key.labels) & BY_THREAD) && tid != ANY &&
	    tid != label_id(context.labels, KEY_PROCESS)) {
		context.labels.count = 0;
		weight = 0.5;
	}
	if (weight <= owner->weight_of_name)
		return;
	owner->name = command_of(scope->profile, &context, spellings);
	owner->weight_of_name = weight;
}

static struct label label_of_slice(Owners *owners, const Scope *scope, uint64_t time)
{
	struct stretch slice = slice_at(time, scope->slice);
	g_autofree char *text = stretch_text(slice, scope->slice);
	return (struct label){ .key = KEY_TIME,
			       .text = g_string_chunk_insert_const(owners->texts, text),
			       .slice = slice };
}

// Returns the context's labels that have the owners' keys, with that command in place of its own,
// and the scope's slice in place of the finer one that it was counted in.
static struct labels labels_of_owner(Owners *owners, const Scope *scope, struct labels labels,
				     const char *command)
{
	g_autoptr(GArray) all = array_of(struct label);
	struct stretch slice = label_slice(labels);
	size_t skipped = (label_command(labels) != NULL) + (slice.end != 0);
	if (slice.end && owners->keys & BY_TIME)
		g_array_append_vals(
			all, (struct label[]){ label_of_slice(owners, scope, slice.start) }, 1);
	if (command)
		g_array_append_vals(all, &(struct label){ .key = KEY_COMMAND, .text = command }, 1);
	g_array_append_vals(all, labels.each + skipped, (unsigned)(labels.count - skipped));
	return labels_narrow(owners->labels, (struct labels){ (struct label *)all->data, all->len },
			     owners->keys, scope->query->label_names);
}

owner_id owners_add_slice(Owners *owners, const Scope *scope, uint64_t start)
{
	struct label label = label_of_slice(owners, scope, start);
	struct labels labels =
		labels_narrow(owners->labels, (struct labels){ &label, 1 }, BY_TIME, NULL);
	owner_id id;
	add_owner(owners, (struct owner_identity){ labels, NO_ID, 0 }, &id);
	return id;
}

Owners *owners_new(const Scope *scope, unsigned keys, GError **error)
{
	const Profile *profile = scope->profile;
	g_autoptr(GHashTable) spellings = g_hash_table_new(g_str_hash, g_str_equal);
	if (keys & ~BY_APPLICATION && !check_known(scope, keys, spellings, error))
		return NULL;
	if (keys & (BY_PROCESS | BY_THREAD) && !ids_compare(scope))
		keys = (keys & ~(BY_PROCESS | BY_THREAD)) | BY_COMMAND;
	if (scope->identities->across_builds)
		keys &= ~BY_APPLICATION;
	g_autofree const char **of_programs =
		keys & BY_COMMAND ? commands_of_programs(scope, spellings) : NULL;
	Owners *owners = g_new(Owners, 1);
	*owners = (Owners){ keys, catalog_of(struct owner), interner_new(0), g_string_chunk_new(0),
			    ids_new(profile->contexts->count) };
	for (context_id id = 0; id < profile->contexts->count; id++) {
		const struct context *context = profile_context(profile, id);
		if (scope_series(scope, id) == NO_ID)
			continue;
		const char *command =
			of_programs ? command_to_compare(scope, context, of_programs, spellings)
				    : NULL;
		struct owner_identity key = {
			labels_of_owner(owners, scope, context->labels, command), NO_ID, 0
		};
		if (keys & BY_APPLICATION && context->application != NO_ID)
			key.application = scope->identities->image_of[context->application];
		struct owner *owner = add_owner(owners, key, &owners->of_context[id]);
		if (keys & BY_THREAD)
			owner->pid = label_id(context->labels, KEY_PROCESS);
		if (keys & (BY_PROCESS | BY_THREAD) && !(keys & BY_COMMAND))
			offer_name(scope, owner, id, spellings);
	}
	return owners;
}

void owners_free(Owners *owners)
{
	catalog_free(owners->all);
	interner_free(owners->labels);
	g_string_chunk_free(owners->texts);
	g_free(owners->of_context);
	g_free(owners);
}

owner_id owners_narrow(Owners *owners, owner_id id, enum key key)
{
	const struct owner *whole = owner_at(owners, id);
	struct labels labels = whole->key.labels;
	struct owner_identity part = { labels_narrow(owners->labels, labels, 1U << key, NULL),
				       NO_ID, 0 };
	if (!part.labels.count)
		return NO_ID;
	struct owner *owner = add_owner(owners, part, &id);
	int32_t tid = label_id(labels, KEY_THREAD);
	bool names_it = key == KEY_THREAD || (key == KEY_PROCESS &&
					      (tid == ANY || tid == label_id(labels, KEY_PROCESS)));
	if (names_it && !label_command(labels))
		owner->name = whole->name;
	return id;
}

char *owner_label(const struct owner *owner)
{
	g_autoptr(GString) rest = g_string_new(NULL);
	for (size_t i = 0; i < owner->key.labels.count; i++) {
		const struct label *label = &owner->key.labels.each[i];
		if (label->name)
			g_string_append_printf(rest, ", %s=%s", label->name, label->text);
		else if (label_keys[label->key].prefix)
			g_string_append_printf(rest, ", %s %d", label_keys[label->key].prefix,
					       label->id);
		else if (label->key != KEY_COMMAND)
			g_string_append_printf(rest, ", %s%s", label->text,
					       label->key == KEY_TIME ? " s" : "");
	}
	if (!rest->len)
		return g_strdup(owner->name ?: UNKNOWN_IMAGE);
	const char *list = rest->str + strlen(", ");
	return owner->name ? g_strdup_printf("%s (%s)", owner->name, list) : g_strdup(list);
}
