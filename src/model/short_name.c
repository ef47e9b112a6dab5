// Shortens demangled names. It works on their text, since many inputs have nothing else.
#include "model/names.h"

// Go's "chan<-" and "<-chan".
static bool is_channel_arrow(const char *start, const char *at)
{
	return at[0] == '<' && at[1] == '-' &&
	       (g_str_has_prefix(at, "<-chan") || span_ends(span_between(start, at), "chan"));
}

const char *skip_brackets(const char *at)
{
	// Within round brackets "<" and ">" may be operators, as in foo<(1>2)>.
	int rounds = 0, others = 0;
	const char *start = at;
	do {
		at += strcspn(at, "<>()[]{}");
		if (!*at)
			return NULL;
		struct span before = span_between(start, at);
		const char *end =
			!rounds && (*at == '<' || *at == '>') && span_ends(before, "operator")
				? skip_operator(start, at - strlen("operator"))
				: NULL;
		if (end || (*at == '>' && span_ends(before, "-")) || is_channel_arrow(start, at))
			at = end ? end - 1 : at;
		else if (*at == '(' || *at == ')')
			rounds += *at == '(' ? 1 : -1;
		else if (!rounds)
			others += (*at == '<' || *at == '[' || *at == '{') -
				  (*at == '>' || *at == ']' || *at == '}');
		at++;
	} while (rounds > 0 || others > 0);
	return at;
}

const char *skip_qualifiers(const char *at)
{
	static const char *const qualifiers[] = { " const", " volatile", " &&", " &" };
	for (size_t i = 0; *at == ' ' && i < G_N_ELEMENTS(qualifiers); i++)
		at += g_str_has_prefix(at, qualifiers[i]) ? strlen(qualifiers[i]) : 0;
	return at;
}

static bool starts_word(const GString *out)
{
	return !out->len || strchr(": ", out->str[out->len - 1]);
}

bool opens_list(const char *name, const char *at)
{
	if (at == name)
		return false;
	if (*at == '{') // Go's fields and methods
		return span_ends(span_between(name, at), "struct ") ||
		       span_ends(span_between(name, at), "interface ");
	if (at[-1] == ':') // Rust's name::<T>
		return *at == '<' && !g_str_has_prefix(at, "<impl ");
	return !strchr(" .,&*<([{", at[-1]);
}

const char *skip_operator(const char *name, const char *at)
{
	static const char *const spellings[] = {
		"()", "[]", "<=>", "<<=", ">>=",    "->*",       "<<",   ">>",     "<=",
		">=", "->", "<",   ">",   " new[]", " delete[]", " new", " delete"
	};
	if (*at != 'o' || (at > name && !strchr(": &", at[-1])) ||
	    !g_str_has_prefix(at, "operator"))
		return NULL;
	at += strlen("operator");
	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
		if (!g_str_has_prefix(at, spellings[i]))
			continue;
		at += strlen(spellings[i]);
		return at + g_str_has_prefix(at, " <");
	}
	if (*at == ' ' ||
	    *at == '"') // A conversion goes on with a type, a literal with its suffix.
		return at + strcspn(at, "<(");
	return g_ascii_isalnum(*at) || *at == '_' ? NULL : at + strspn(at, "+-*/%^&|~!=,");
}

// The "a::B<T>" of "&mut a::B<T>" or "dyn a::B<T> + Send". It is empty for a type that no module
// declares, such as "u8", "[T]" or a bare "T".
static struct span declared_type(struct span type)
{
	while (span_take(&type, "&") || span_take(&type, "mut ") || span_take(&type, "dyn "))
		continue;
	const char *scope = span_find(type, "::");
	if (!scope || scope > type.at + strcspn(type.at, "<([ "))
		return span_between(type.at, type.at);
	return span_before(type, " + ");
}

static void append_without_arguments(GString *out, struct span type)
{
	for (const char *at = type.at; at && at < span_end(type);) {
		bool has_arguments = *at == '<' && at > type.at;
		if (!has_arguments)
			g_string_append_c(out, *at);
		at = has_arguments ? skip_brackets(at) : at + 1;
	}
}

// Rust's "<Type as Trait>" and "module::<impl Trait for Type>" stand for their type, which has its
// own module. If it has none, the trait or the block's module says where the code is from.
static void take_implementation(GString *out, struct span brackets)
{
	struct span inside = { brackets.at + 1, brackets.size - 2 }, trait = { inside.at, 0 };
	span_take(&inside, "impl ");
	struct span type = inside;
	for (const char *at = inside.at; at && at < span_end(inside);) {
		struct span rest = span_between(at, span_end(inside));
		if (span_take(&rest, " as ")) {
			type = span_between(inside.at, at);
			trait = rest;
		} else if (span_take(&rest, " for ")) {
			type = rest;
		}
		at = strchr("<([", *at) ? skip_brackets(at) : at + 1;
	}
	struct span declared = declared_type(type);
	if (declared.size)
		append_without_arguments(g_string_truncate(out, 0), declared);
	else if (trait.size || !strchr("*&", *type.at))
		append_without_arguments(out, trait.size ? trait : type);
	else if (out->len) // "*mut T::add" would read as a method of T.
		g_string_truncate(out, out->len - MIN(out->len, strlen("::")));
	else
		append_without_arguments(out, brackets);
}

// Deals with the bracketed part from `at` to `end`, and returns where to go on.
static const char *take_brackets(GString *out, const char *at, const char *end)
{
	struct span part = span_between(at, end);
	bool after_dot = out->len && out->str[out->len - 1] == '.';
	bool is_constructor = span_is(part, "<init>") || span_is(part, "<clinit>"); // Java's
	bool is_scope = starts_word(out) && g_str_has_prefix(end, "::");
	if (*at == '<' && is_scope && (!out->len || span_starts(part, "<impl "))) {
		take_implementation(out, part);
	} else if (*at == '<' && starts_word(out) && out->len > 2 && !is_constructor) {
		g_string_truncate(out, out->len - strlen("::")); // Rust's name::<T>
	} else if (span_starts(part, "{lambda") && memchr(at, '#', part.size)) {
		const char *number = memrchr(at, '#', part.size);
		g_string_append_printf(out, "{lambda%.*s", SPAN_ARG(span_between(number, end)));
	} else if (*at == '{' || after_dot || (is_constructor && starts_word(out)) ||
		   (*at == '(' && is_scope) || !out->len ||
		   (*at == '[' && !span_starts(part, "[abi:") && !span_starts(part, "[with "))) {
		// These are names: {{closure}}, Go's (*T), Java's <init>, (anonymous namespace).
		g_string_append_len(out, at, (gssize)part.size);
	} else if (*at == '(') {
		end = skip_qualifiers(end);
	}
	return end;
}

// Scripting runtimes join a name to its kind, file or class with a lone ":" or with "#". A compiled
// language has those only within brackets, as in "[abi:cxx11]" and "{lambda()#1}", and in "a ? b :
// c".
static bool is_of_script(const char *shown)
{
	for (const char *at = shown; at && (at = strpbrk(at, "[{:#"));) {
		if (*at == '[' || *at == '{')
			at = skip_brackets(at);
		else if (*at == ':' && (at[1] == ':' || (at > shown && at[-1] == ' ')))
			at += strspn(at, ":");
		else
			return true;
	}
	return false;
}

// Only a name with parameters or template arguments has anything to lose. The brackets of
// "<module>", "py::<lambda>:/app/a.py" and "JS:*(anonymous) /app/a.js:3" are neither.
static bool is_signature(const char *shown)
{
	const char *open = strpbrk(shown, "<(");
	return open && *shown != '/' && *shown != '[' && !is_of_script(shown) &&
	       ((open > shown && open[-1] != ' ') || strstr(shown, "::"));
}

#define GO_SHAPE "[go.shape."

struct signature signature_of(const char *shown)
{
	const char *start = shown, *end = shown + strlen(shown);
	struct span parameters = { end, 0 };
	// The words of "virtual thunk to" and "TLS init function for" are no return type.
	bool past_type = false;
	for (const char *at = is_signature(shown) ? shown : end, *next; *at; at = next) {
		if ((next = skip_operator(shown, at)))
			continue;
		next = strchr("<([{", *at) ? skip_brackets(at) ?: end : at + 1;
		if (*at == '(' && at > shown && !strchr(":. ", at[-1])) {
			past_type = true;
			if (!g_str_has_prefix(skip_qualifiers(next), "::"))
				parameters = span_between(at, next);
		} else if (*at == ' ' && !past_type) {
			past_type = g_str_has_prefix(at, " to ") || g_str_has_prefix(at, " for ");
			start = past_type ? shown : next;
		}
	}
	return (struct signature){ span_between(start, parameters.at), parameters };
}

// Go's own tables and tracebacks write "[...]" for the types of an instance.
static char *without_shapes(const char *shown)
{
	GString *out = g_string_new(NULL);
	for (const char *at, *end; (at = strstr(shown, GO_SHAPE)) && (end = skip_brackets(at));
	     shown = end)
		g_string_append(g_string_append_len(out, shown, at - shown), "[...]");
	return g_string_free(g_string_append(out, shown), false);
}

// NULL if a bracket is never closed.
static char *without_lists(const char *shown)
{
	g_autoptr(GString) out = g_string_new(NULL);
	for (const char *at = signature_of(shown).name.at; *at;) {
		const char *end = skip_operator(shown, at);
		if (end) {
			g_string_append_len(out, at, end - at - (end[-1] == ' '));
			at = end;
		} else if (strchr("<([{", *at)) {
			if (!(end = skip_brackets(at)))
				return NULL;
			at = take_brackets(out, at, end);
		} else {
			g_string_append_c(out, *at++);
		}
	}
	return g_strchomp(g_string_free(g_steal_pointer(&out), false));
}

char *short_name(const char *shown)
{
	g_autofree char *brief = strstr(shown, GO_SHAPE) ? without_shapes(shown)
				 : is_signature(shown)   ? without_lists(shown)
							 : NULL;
	return brief && *brief && strcmp(brief, shown) != 0 ? g_steal_pointer(&brief) : NULL;
}
