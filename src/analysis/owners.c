#include "analysis/owners.h"

#include "model/names.h"

static const struct owner_identity nobody = { NULL, NO_ID, ANY, ANY, ANY };

static struct owner *add_owner(Owners *owners, struct owner_identity key, owner_id *id)
{
	owner_id next = owners->all->count;
	*id = catalog_add(owners->all, &key);
	struct owner *owner = catalog_at(owners->all, *id);
	if (*id == next) {
		owner->name = key.command;
		owner->pid = key.pid;
	}
	return owner;
}

// Inputs that do not name their threads have their application's name for each.
static const char *command_of(const Profile *profile, const struct context *context,
			      GHashTable *spellings)
{
	const char *name = context->command;
	if (!name && context->application != NO_ID)
		name = profile_image(profile, context->application)->name;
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
		if (context_side(profile, id) == SIDE_MAIN && context->application != NO_ID &&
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
static bool ids_compare(const Profile *profile)
{
	if (profile->runs->len == profile_count_runs(profile, SIDE_MAIN))
		return true;
	g_autoptr(Interner) threads = interner_new(0);
	for (context_id id = 0; id < profile->contexts->count; id++) {
		const struct context *context = profile_context(profile, id);
		int32_t thread = context->tid != ANY ? context->tid : context->pid;
		if (context_side(profile, id) == SIDE_MAIN)
			interner_add(threads, &thread, sizeof thread);
		else if (thread > 0 && interner_find(threads, &thread, sizeof thread) != NO_ID)
			return true;
	}
	return false;
}

static bool check_known(const Scope *scope, unsigned keys, GHashTable *spellings, GError **error)
{
	static const struct {
		enum owner_key key;
		const char *name, *advice;
	} demands[] = {
		{ BY_COMMAND, "command", "use the recording itself" },
		{ BY_PROCESS, "process",
		  "use perf.data, `perf script -F +pid`, or `operf --separate-thread`" },
		{ BY_THREAD, "thread",
		  "use perf.data, `perf script`, or `operf --separate-thread`" },
		{ BY_CPU, "cpu",
		  "record with `perf record --sample-cpu` or `operf --separate-cpu`" },
	};
	unsigned known[SIDES] = { 0, scope_compares(scope) ? 0 : keys };
	for (context_id id = 0; id < scope->profile->contexts->count; id++) {
		const struct context *context = profile_context(scope->profile, id);
		known[context_side(scope->profile, id)] |=
			(command_of(scope->profile, context, spellings) ? BY_COMMAND : 0) |
			(context->pid != ANY ? BY_PROCESS : 0) |
			(context->tid != ANY ? BY_THREAD : 0) | (context->cpu != ANY ? BY_CPU : 0);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(demands); i++) {
		if (keys & demands[i].key & ~(known[SIDE_MAIN] & known[SIDE_BASELINE]))
			return fail(error,
				    "--by=%s: the %s does not say which %s a sample is of; %s",
				    demands[i].name,
				    known[SIDE_MAIN] & demands[i].key ? "baseline" : "input",
				    demands[i].name, demands[i].advice);
	}
	return true;
}

// A process goes by the name of its first thread, or else by that of its application.
static void offer_name(const Scope *scope, struct owner *owner, context_id id,
		       GHashTable *spellings)
{
	struct context context = *profile_context(scope->profile, id);
	double weight = 1 + MAX(scope->profile->totals[id].samples.weight, 0);
	if (owner->key.tid == ANY && context.tid != context.pid && context.tid != ANY) {
		context.command = NULL;
		weight = 0.5;
	}
	if (weight <= owner->weight_of_name)
		return;
	owner->name = command_of(scope->profile, &context, spellings);
	owner->weight_of_name = weight;
}

Owners *owners_new(const Scope *scope, unsigned keys, GError **error)
{
	const Profile *profile = scope->profile;
	g_autoptr(GHashTable) spellings = g_hash_table_new(g_str_hash, g_str_equal);
	if (keys & ~BY_APPLICATION && !check_known(scope, keys, spellings, error))
		return NULL;
	if (keys & (BY_PROCESS | BY_THREAD) && !ids_compare(profile))
		keys = (keys & ~(BY_PROCESS | BY_THREAD)) | BY_COMMAND;
	if (scope->identities->across_builds)
		keys &= ~BY_APPLICATION;
	g_autofree const char **of_programs =
		keys & BY_COMMAND ? commands_of_programs(scope, spellings) : NULL;
	Owners *owners = g_new(Owners, 1);
	*owners = (Owners){ keys, catalog_of(struct owner), ids_new(profile->contexts->count) };
	for (context_id id = 0; id < profile->contexts->count; id++) {
		const struct context *context = profile_context(profile, id);
		if (scope_series(scope, id) == NO_ID)
			continue;
		struct owner_identity key = nobody;
		if (keys & BY_APPLICATION && context->application != NO_ID)
			key.application = scope->identities->image_of[context->application];
		key.command = of_programs
				      ? command_to_compare(scope, context, of_programs, spellings)
				      : NULL;
		key.pid = keys & BY_PROCESS ? context->pid : ANY;
		key.tid = keys & BY_THREAD ? context->tid : ANY;
		key.cpu = keys & BY_CPU ? context->cpu : ANY;
		struct owner *owner = add_owner(owners, key, &owners->of_context[id]);
		if (keys & BY_THREAD)
			owner->pid = context->pid;
		if (keys & (BY_PROCESS | BY_THREAD) && !(keys & BY_COMMAND))
			offer_name(scope, owner, id, spellings);
	}
	return owners;
}

void owners_free(Owners *owners)
{
	catalog_free(owners->all);
	g_free(owners->of_context);
	g_free(owners);
}

owner_id owners_narrow(Owners *owners, owner_id id, enum owner_key key)
{
	const struct owner *whole = owner_at(owners, id);
	struct owner_identity part = nobody;
	part.command = key == BY_COMMAND ? whole->key.command : NULL;
	part.pid = key == BY_PROCESS ? whole->key.pid : ANY;
	part.tid = key == BY_THREAD ? whole->key.tid : ANY;
	part.cpu = key == BY_CPU ? whole->key.cpu : ANY;
	if (!memcmp(&part, &nobody, sizeof part))
		return NO_ID;
	struct owner *owner = add_owner(owners, part, &id);
	bool names_it = key == BY_THREAD || (key == BY_PROCESS &&
					     (whole->key.tid == ANY || whole->key.tid == part.pid));
	if (names_it && !whole->key.command)
		owner->name = whole->name;
	return id;
}

char *owner_label(const struct owner *owner)
{
	g_autoptr(GString) ids = g_string_new(NULL);
	if (owner->key.pid != ANY)
		g_string_append_printf(ids, ", pid %d", owner->key.pid);
	if (owner->key.tid != ANY)
		g_string_append_printf(ids, ", tid %d", owner->key.tid);
	if (owner->key.cpu != ANY)
		g_string_append_printf(ids, ", CPU %d", owner->key.cpu);
	if (!ids->len)
		return g_strdup(owner->name ?: UNKNOWN_IMAGE);
	const char *list = ids->str + strlen(", ");
	return owner->name ? g_strdup_printf("%s (%s)", owner->name, list) : g_strdup(list);
}
