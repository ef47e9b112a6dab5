// Names without the parts that change from one run or build to the next.
#include "parts.h"

static bool is_made_of(struct span text, const char *set)
{
	for (size_t i = 0; i < text.size; i++) {
		if (!strchr(set, text.at[i]))
			return false;
	}
	return text.size > 0;
}

#define DIGITS "0123456789"

static void cut_at(struct span *text, const char *marker)
{
	const char *at = span_find(*text, marker);
	if (at && at != text->at)
		*text = span_between(text->at, at);
}

// Whether the text is PREFIX, a number, SUFFIX.
static bool is_numbered(struct span text, const char *prefix, const char *suffix)
{
	return span_take(&text, prefix) && span_ends(text, suffix) &&
	       is_made_of((struct span){ text.at, text.size - strlen(suffix) }, DIGITS);
}

char *image_name_of_any_run(const char *path)
{
	struct span name = span_of(path), base = span_of(base_name(path));
	if (span_starts(base, "vmlinux") || span_is(base, "no-vmlinux") ||
	    span_is(base, "kallsyms") || span_starts(base, "[kernel.kallsyms]"))
		return g_strdup(KERNEL_IMAGE);
	if (is_numbered(base, "", ".jo") || is_numbered(base, "perf-", ".map"))
		return g_strdup("anon");
	cut_at(&name, " (tgid:");
	cut_at(&name, " (deleted)");
	return span_dup(name);
}

// libc-2.15.so, libc.so.6 and libc.so are one library; ext4, ext4.ko.xz and [ext4] one module.
char *image_name_of_any_build(const char *path)
{
	g_autofree char *of_run = image_name_of_any_run(path);
	struct span name = span_of(base_name(of_run));
	if (span_ends(name, "]") && span_take(&name, "["))
		name.size--;
	cut_at(&name, ".ko");
	const char *so = span_find(name, ".so.")
				 ?: span_ends(name, ".so") ? span_end(name) - strlen(".so")
							   : NULL;
	if (!so)
		return g_strdelimit(span_dup(name), "-", '_');
	name = span_between(name.at, so);
	if (span_starts(name, "ld-linux"))
		name = span_of("ld");
	for (size_t i = name.size; i-- > 1 && strchr(DIGITS ".-", name.at[i]);) {
		if (name.at[i] == '-')
			name.size = i;
	}
	return g_strdup_printf("%.*s.so", SPAN_ARG(name));
}

// The compiler's marks on a copy or a piece of a function, each maybe followed by ".NUMBER".
static void cut_clone_suffixes(struct span *name)
{
	static const char *const marks[] = { ".isra",       ".part",     ".constprop",
					     ".cold",       ".lto_priv", ".llvm",
					     ".localalias", ".__uniq",   ".specialized" };
	for (struct span rest = *name; rest.size;) {
		const char *dot = memrchr(rest.at, '.', rest.size);
		if (!dot || dot == rest.at)
			return;
		struct span last = span_between(dot, span_end(rest));
		rest = span_between(rest.at, dot);
		bool is_mark = false;
		for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
			is_mark |= span_is(last, marks[i]);
		if (is_mark)
			*name = rest;
		else if (!is_made_of(span_skip(last, 1), DIGITS))
			return;
	}
}

struct span symbol_name_of_any_build(const char *shown)
{
	struct span name = span_of(shown);
	cut_at(&name, " [clone .");
	cut_at(&name, "@@");
	cut_at(&name, "@GLIBC");
	cut_clone_suffixes(&name);
	// A recompiled Java method, and the hash that ends a Rust name.
	const char *tilde = name.size ? memrchr(name.at, '~', name.size) : NULL;
	if (tilde && tilde != name.at &&
	    is_made_of(span_between(tilde + 1, span_end(name)), DIGITS))
		name = span_between(name.at, tilde);
	enum { HASH = sizeof "::h0123456789abcdef" - 1 };
	struct span hash = span_skip(name, name.size - MIN(name.size, HASH));
	if (name.size > HASH && span_take(&hash, "::h") && is_made_of(hash, DIGITS "abcdef"))
		name.size -= HASH;
	return name;
}

struct span without_parameters(struct span name)
{
	struct span rest = name;
	if (span_ends(rest, " const"))
		rest.size -= strlen(" const");
	for (int depth = 0; span_ends(rest, ")") || (depth && rest.size);) {
		char last = rest.at[--rest.size];
		depth += (last == ')') - (last == '(');
		if (!depth)
			return rest.size ? rest : name;
	}
	return name;
}
