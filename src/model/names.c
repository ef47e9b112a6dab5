#include "model/names.h"

#include "model/profile.h"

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

// Without what the kernel and OProfile append to a path.
static struct span without_remarks(struct span path)
{
	cut_at(&path, " (tgid:");
	cut_at(&path, " (deleted)");
	return path;
}

static struct span last_component(struct span path)
{
	const char *slash = path.size ? memrchr(path.at, '/', path.size - 1) : NULL;
	return slash ? span_between(slash + 1, span_end(path)) : path;
}

// Where the extension of a kernel module starts, or NULL.
static const char *module_extension(struct span name)
{
	static const char *const extensions[] = { ".ko", ".ko.xz", ".ko.gz", ".ko.zst",
						  ".ko.debug" };
	for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++) {
		if (span_ends(name, extensions[i]))
			return span_end(name) - strlen(extensions[i]);
	}
	return NULL;
}

static const char *library_extension(struct span name)
{
	return span_ends(name, ".so") ? span_end(name) - strlen(".so") : span_find(name, ".so.");
}

// A kernel's file may carry its release or an extension, as in vmlinux-6.1.0 and vmlinux.debug,
// but vmlinux-to-elf is a program.
static bool names_kernel(struct span name)
{
	if (span_take(&name, "vmlinux"))
		return !name.size || *name.at == '.' ||
		       (name.size > 1 && strchr("-_", *name.at) && g_ascii_isdigit(name.at[1]));
	return span_is(name, "no-vmlinux") || span_is(name, "kallsyms") ||
	       span_is(name, "[kernel]") || span_starts(name, "[kernel.");
}

static bool names_anonymous_memory(struct span path)
{
	static const char *const prefixes[] = { "//anon",    "[anon",          "[heap]", "[stack",
						"/dev/zero", "/anon_hugepage", "/SYSV",  "[JIT]" };
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
		if (span_starts(path, prefixes[i]))
			return true;
	}
	return span_is(path, "anon");
}

enum image_kind image_kind_of(struct span path)
{
	path = without_remarks(path);
	struct span name = last_component(path);
	if (!path.size || span_is(path, UNKNOWN_IMAGE))
		return IS_UNKNOWN;
	if (names_anonymous_memory(path))
		return IS_ANONYMOUS;
	if (is_numbered(name, "", ".jo") || is_numbered(name, "perf-", ".map") ||
	    is_numbered(name, "jit-", ".dump") ||
	    (span_starts(name, "jitted-") && span_ends(name, ".so")))
		return IS_CODE_MAP;
	if (span_starts(name, "[vdso") || span_is(name, "[vsyscall]"))
		return IS_VDSO;
	if (module_extension(name))
		return IS_MODULE;
	if (names_kernel(name))
		return IS_KERNEL;
	if (span_starts(name, "[") && span_ends(name, "]"))
		return IS_MODULE;
	return library_extension(name) ? IS_LIBRARY : IS_PROGRAM;
}

char *image_name_of_any_run(const char *path)
{
	struct span name = without_remarks(span_of(path));
	enum image_kind kind = image_kind_of(name);
	return kind == IS_KERNEL     ? g_strdup(KERNEL_IMAGE)
	       : kind == IS_CODE_MAP ? g_strdup("anon")
				     : span_dup(name);
}

struct span module_of_file(const char *path)
{
	struct span name = span_of(base_name(path));
	return span_between(name.at, module_extension(name) ?: name.at);
}

// libc-2.15.so, libc.so.6 and libc.so are one library; ext4, ext4.ko.xz and [ext4] one module.
char *image_name_of_any_build(const char *path)
{
	g_autofree char *of_run = image_name_of_any_run(path);
	struct span name = span_of(base_name(of_run));
	if (span_ends(name, "]") && span_take(&name, "["))
		name.size--;
	name = span_between(name.at, module_extension(name) ?: span_end(name));
	const char *so = library_extension(name);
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

char *made_up_name(const char *image_path, uint64_t address)
{
	struct span name = last_component(without_remarks(span_of(image_path)));
	return g_strdup_printf("%.*s+0x%" PRIx64, SPAN_ARG(name), address);
}

bool is_made_up_name(const char *name)
{
	const char *plus = strrchr(name, '+');
	struct span address = span_of(plus ?: "");
	return plus != name && span_take(&address, "+0x") && is_made_of(address, DIGITS "abcdef");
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

void append_lasting_name(GString *out, struct span name)
{
	// Brackets behind a blank hold no parameters, as in py-spy's "run (app.py:12)".
	struct span bare = without_parameters(name);
	name = span_ends(bare, " ") ? name : bare;
	for (const char *at = name.at; at < span_end(name); at++) {
		// Each build may lie in a directory of its own.
		if (*at == '/' && at > name.at && strchr(" :(", at[-1]))
			at = memrchr(at, '/', (size_t)(span_end(name) - at));
		g_string_append_c(out, *at);
		// Scripts and closures are named by their place, as in "app.js:12:5". The column
		// stays.
		bool ends_file = *at == ':' && at > name.at && !strchr(":" DIGITS, at[-1]);
		while (ends_file && at + 1 < span_end(name) && g_ascii_isdigit(at[1]))
			at++;
	}
}

// V8 writes a kind, and then a mark for the tier, as in "JS:*work app.js:1:13".
static const char *const v8_kinds[] = { "JS:", "LazyCompile:", "Function:",
					"InterpretedFunction:" };
#define V8_TIER_MARKS "~^+*"
// These end the names of WebAssembly in V8, and those of .NET.
static const char *const tier_suffixes[] = {
	"-liftoff",           "-turbofan",
	"[QuickJitted]",      "[MinOptJitted]",
	"[Optimized]",        "[OptimizedTier1]",
	"[PreJIT]",           "[OptimizedTier1OSR]",
	"[InstrumentedTier]", "[InstrumentedTierOptimized]",
};

void append_without_tier(GString *out, const char *compiled)
{
	struct span name = span_of(compiled);
	for (size_t i = 0; i < G_N_ELEMENTS(v8_kinds); i++) {
		if (!span_take(&name, v8_kinds[i]))
			continue;
		g_string_append(out, v8_kinds[0]);
		// An "o" before the mark is for code that is entered in the middle of a loop.
		if (name.size > 1 && *name.at == 'o' && strchr(V8_TIER_MARKS, name.at[1]))
			name = span_skip(name, 1);
		if (name.size && strchr(V8_TIER_MARKS, *name.at)) {
			name = span_skip(name, 1);
			span_take(&name, "'"); // it was compiled for one context
		}
		break;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(tier_suffixes); i++) {
		if (span_ends(name, tier_suffixes[i]))
			name.size -= strlen(tier_suffixes[i]);
	}
	g_string_append_len(out, name.at, (gssize)name.size);
}
