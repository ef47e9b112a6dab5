#include "symbols/demangle.h"

#include "base/limits.h"
#include "base/span.h"

#define HAVE_DECL_BASENAME 1 // or libiberty.h declares its own
#include <libiberty/demangle.h>
#include <setjmp.h>

// One type of the JVM's descriptor grammar, such as "[Ljava/lang/String;".
static bool take_java_type(struct span *text, GString *out)
{
	static const char codes[] = "BCDFIJSZV";
	static const char *const names[] = { "byte", "char",  "double",  "float", "int",
					     "long", "short", "boolean", "void" };
	size_t dimensions = 0;
	while (span_take(text, "["))
		dimensions++;
	const char *code = text->size ? strchr(codes, *text->at) : NULL;
	const char *end = span_starts(*text, "L") ? span_find(*text, ";") : NULL;
	if (code) {
		g_string_append(out, names[code - codes]);
		*text = span_skip(*text, 1);
	} else if (end) {
		for (const char *at = text->at + 1; at < end; at++)
			g_string_append_c(out, *at == '/' ? '.' : *at);
		*text = span_between(end + 1, span_end(*text));
	} else {
		return false;
	}
	while (dimensions--)
		g_string_append(out, "[]");
	return true;
}

// OProfile's JIT agent writes CLASS METHOD(ARGUMENTS)RESULT, then ~N for a recompiled method.
static char *demangle_java(struct span text)
{
	g_autoptr(GString) method = g_string_new(NULL);
	g_autoptr(GString) result = g_string_new(NULL);
	const char *open = take_java_type(&text, method) ? span_find(text, "(") : NULL;
	if (!open)
		return NULL;
	g_string_append_printf(method, ".%.*s(", SPAN_ARG(span_between(text.at, open)));
	text = span_between(open + 1, span_end(text));
	for (bool first = true; !span_take(&text, ")"); first = false) {
		if (!take_java_type(&text, g_string_append(method, first ? "" : ", ")))
			return NULL;
	}
	if (!take_java_type(&text, result) || (text.size && *text.at != '~'))
		return NULL;
	return g_strdup_printf("%s %s)%.*s", result->str, method->str, SPAN_ARG(text));
}

// The end of the template argument that `at` is in: its "," or the closing ">".
static const char *end_of_argument(const char *at)
{
	for (int depth = 0; *at; at++) {
		depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
		if (depth < 0 || (!depth && *at == ','))
			break;
	}
	return at;
}

// If the arguments from `at` to the end of their list are all the usual defaults, that end.
static const char *skip_defaults(const char *at, const char **failed_at)
{
	static const char *const defaults[] = {
		", std::allocator<", ", std::char_traits<", ", std::less<",
		", std::hash<",      ", std::equal_to<",    ", std::default_delete<",
	};
	while (*at == ',') {
		size_t i = 0;
		while (i < G_N_ELEMENTS(defaults) &&
		       strncmp(at, defaults[i], strlen(defaults[i])) != 0)
			i++;
		if (i == G_N_ELEMENTS(defaults))
			break;
		at = end_of_argument(at + 1);
	}
	*failed_at = at;
	return *at == '>' ? at : NULL;
}

static char *shorten_library_names(const char *name)
{
	static const char *const aliases[][2] = {
		{ "basic_string<char>", "string" },
		{ "basic_string<wchar_t>", "wstring" },
		{ "basic_string_view<char>", "string_view" },
		{ "basic_ostream<char>", "ostream" },
		{ "basic_istream<char>", "istream" },
		{ "basic_iostream<char>", "iostream" },
		{ "basic_ostringstream<char>", "ostringstream" },
		{ "basic_istringstream<char>", "istringstream" },
		{ "basic_stringstream<char>", "stringstream" },
		{ "basic_ofstream<char>", "ofstream" },
		{ "basic_ifstream<char>", "ifstream" },
		{ "basic_streambuf<char>", "streambuf" },
		{ "basic_filebuf<char>", "filebuf" },
		{ "[abi:cxx11]", "" },
	};
	g_autoptr(GString) plain = g_string_new(name);
	g_string_replace(plain, "std::__cxx11::", "std::", 0);
	g_string_replace(plain, "std::__1::", "std::", 0);

	GString *out = g_string_new(NULL);
	const char *checked = plain->str;
	for (const char *at = plain->str; *at;) {
		const char *end = *at == ',' && at >= checked ? skip_defaults(at, &checked) : NULL;
		bool starts_word =
			at == plain->str || !(g_ascii_isalnum(at[-1]) || strchr("_:", at[-1]));
		if (end) {
			at = end;
			if (out->len && out->str[out->len - 1] == '>')
				g_string_append_c(out, ' ');
		} else if (starts_word && !strncmp(at, "std::", strlen("std::"))) {
			at += strlen("std::");
		} else {
			g_string_append_c(out, *at++);
		}
	}
	for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++) {
		g_autofree char *closing = g_strconcat(aliases[i][0], " >", NULL);
		g_autofree char *closed = g_strconcat(aliases[i][1], ">", NULL);
		g_string_replace(out, closing, closed, 0);
		g_string_replace(out, aliases[i][0], aliases[i][1], 0);
	}
	return g_string_free(out, false);
}

// A few hundred bytes of back-references can stand for gigabytes, and libiberty offers no way to
// stop but to jump out of its callback. Its callback interfaces allocate nothing.
struct bounded_name {
	GString *text;
	jmp_buf too_long;
};

static void append_bounded(const char *piece, size_t size, void *data)
{
	struct bounded_name *name = data;
	if (name->text->len + size > MAX_NAME_BYTES / 16)
		longjmp(name->too_long, 1);
	g_string_append_len(name->text, piece, (gssize)size);
}

static bool demangle_native(const char *mangled, struct bounded_name *name)
{
	if (setjmp(name->too_long))
		return false;
	// Rust first: its older scheme is valid C++ mangling too.
	if (rust_demangle_callback(mangled, DMGL_PARAMS | DMGL_ANSI, append_bounded, name))
		return true;
	g_string_truncate(name->text, 0);
	return cplus_demangle_v3_callback(mangled, DMGL_PARAMS | DMGL_ANSI, append_bounded, name);
}

char *demangle(const char *name, enum demangling style)
{
	if (style == DEMANGLE_NONE)
		return NULL;
	if (name[0] == 'L')
		return demangle_java(span_of(name));
	name += name[0] == '.'; // 64-bit PowerPC
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R' && name[1] != 'G'))
		return NULL;
	const char *version = name + strcspn(name, "@"); // or "@plt"
	g_autofree char *mangled = span_dup(span_between(name, version));
	g_autoptr(GString) text = g_string_new(NULL);
	struct bounded_name bounded = { .text = text };
	if (!demangle_native(mangled, &bounded))
		return NULL;
	g_string_append(text, version);
	return style == DEMANGLE_SMART && strstr(text->str, "std::")
		       ? shorten_library_names(text->str)
		       : g_string_free(g_steal_pointer(&text), false);
}
