// Shortens demangled names. It works on their text, since many inputs have nothing else.
#include "model/names.h"

// The end of the bracketed part that starts at `at`, or NULL if it is never closed.
static const char *skip_brackets(const char *at)
{
	// Within round brackets "<" and ">" may be operators, as in foo<(1>2)>.
	int rounds = 0, others = 0;
	do {
		if (!*at)
			return NULL;
		if (at[0] == '-' && at[1] == '>')
			at++;
		else if (*at == '(' || *at == ')')
			rounds += *at == '(' ? 1 : -1;
		else if (!rounds)
			others += !!strchr("<[{", *at) - !!strchr(">]}", *at);
		at++;
	} while (rounds > 0 || others > 0);
	return at;
}

static bool starts_word(const GString *out)
{
	return !out->len || strchr(": ", out->str[out->len - 1]);
}

bool opens_list(const char *name, const char *at)
{
	if (at == name || *at == '{')
		return false;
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
	if (*at == ' ') // A conversion goes on with a type.
		return at + strcspn(at, "<(");
	return g_ascii_isalnum(*at) || *at == '_' ? NULL : at + strspn(at, "+-*/%^&|~!=,\"");
}

// Rust's "<Type<T> as Trait>" and "<impl Trait for Type>" stand for their type, which is returned.
static struct span implementing_type(struct span brackets)
{
	struct span inside = { brackets.at + 1, brackets.size - 2 };
	const char *start = inside.at;
	for (const char *at = start; at && at < span_end(inside);) {
		struct span rest = span_between(at, span_end(inside));
		if (span_starts(rest, " as "))
			return span_between(start, at);
		if (span_take(&rest, " for "))
			return rest;
		at = strchr("<([", *at) ? skip_brackets(at) : at + 1;
	}
	span_take(&inside, "impl ");
	return inside;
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

// Deals with the bracketed part from `at` to `end`, and returns where to go on.
static const char *take_brackets(GString *out, const char *at, const char *end)
{
	struct span part = span_between(at, end);
	bool after_dot = out->len && out->str[out->len - 1] == '.';
	bool is_constructor = span_is(part, "<init>") || span_is(part, "<clinit>"); // Java's
	bool is_scope = starts_word(out) && g_str_has_prefix(end, "::");
	if (*at == '<' && is_scope && (!out->len || span_starts(part, "<impl "))) {
		append_without_arguments(out, implementing_type(part));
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
		static const char *const qualifiers[] = { " const", " volatile", " &&", " &" };
		for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++)
			end += g_str_has_prefix(end, qualifiers[i]) ? strlen(qualifiers[i]) : 0;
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

char *short_name(const char *shown)
{
	if (!is_signature(shown))
		return NULL;
	g_autoptr(GString) out = g_string_new(NULL);
	size_t start = 0; // of the name, behind its return type
	bool past_name = false;
	for (const char *at = shown; *at;) {
		const char *end = skip_operator(shown, at);
		if (end) {
			g_string_append_len(out, at, end - at - (end[-1] == ' '));
			at = end;
		} else if (strchr("<([{", *at)) {
			if (!(end = skip_brackets(at)))
				return NULL;
			past_name |= *at == '(' && !starts_word(out);
			at = take_brackets(out, at, end);
		} else {
			g_string_append_c(out, *at);
			if (*at++ == ' ' && !past_name && !strstr(shown, "thunk to "))
				start = out->len;
		}
	}
	g_strchomp(g_string_erase(out, 0, (gssize)start)->str);
	if (!*out->str || !strcmp(out->str, shown))
		return NULL;
	return g_string_free(g_steal_pointer(&out), false);
}
