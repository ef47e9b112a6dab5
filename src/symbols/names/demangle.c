#include "symbols/demangle.h"

#include "base/limits.h"
#include "base/span.h"
#include "std_names.h"

#define HAVE_DECL_BASENAME 1 // or libiberty.h declares its own
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> // where Fedora has it
#endif
#include <setjmp.h>

// Reads one type of the JVM's descriptor grammar, such as "[Ljava/lang/String;".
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
	return style == DEMANGLE_SMART ? shorten_library_names(text->str)
				       : g_string_free(g_steal_pointer(&text), false);
}
