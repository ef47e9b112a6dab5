// What the names of images and functions say, and which parts of them last.
#pragma once

#include "base/interner.h"

enum { LONGEST_COMMAND = 15 }; // the kernel cuts thread names to this many bytes

enum image_kind {
	IS_PROGRAM,
	IS_LIBRARY,
	IS_KERNEL,    // vmlinux, vmlinux-2.6.22, no-vmlinux, kallsyms, [kernel.kallsyms]
	IS_MODULE,    // ext4.ko, ext4.ko.xz, [ext4]
	IS_VDSO,      // [vdso], [vdso32], [vsyscall]
	IS_ANONYMOUS, // memory that no file backs
	IS_CODE_MAP,  // a file that names the code generated there: PID.jo, perf-PID.map
	IS_UNKNOWN,
};

// What an image is, by its name as any of the tools spells it.
enum image_kind image_kind_of(struct span path);

// The "snd-mix" of "kernel/snd-mix.ko" or "snd-mix.ko.xz"; empty for any other file.
struct span module_of_file(const char *path);

// Without pids and address ranges, and with one name for the kernel. The caller frees it.
char *image_name_of_any_run(const char *path);
// Also without directory and version. The caller frees it.
char *image_name_of_any_build(const char *path);

// The name of a function that has no symbol: "IMAGE+0xADDRESS". The caller frees it.
char *made_up_name(const char *image_path, uint64_t address);
bool is_made_up_name(const char *name);

// These take a demangled name and return a prefix of it. The first drops the suffixes that
// compilers and linkers add.
struct span symbol_name_of_any_build(const char *shown);
struct span without_parameters(struct span name);
// Appends what an edit of a function's surroundings or of its parameters leaves of such a name.
void append_lasting_name(GString *out, struct span name);

// A demangled C++, Rust, Go or Java name as only its scope and name: without template arguments,
// parameters or return type. NULL if it is so already; else the caller frees it.
char *short_name(const char *shown);
// The short names of a table of strings without values, by id. Those that would read the same get
// the least that tells them apart, as in "tally<std::map<…>>" or "f(…, long)". Free with
// g_strfreev().
char **short_names_apart(const Interner *names);

// The return type comes before these two, and qualifiers and suffixes follow them. A name without
// parameters has empty ones at its end.
struct signature {
	struct span name, parameters;
};

struct signature signature_of(const char *shown);

// Stands for what is left out of a name.
#define ELLIPSIS "…"

// The end of the bracketed part that starts at `at`, or NULL if it is never closed.
const char *skip_brackets(const char *at);
// Steps over the " const" and the like that may follow parameters.
const char *skip_qualifiers(const char *at);
// If the name of a C++ operator starts at `at` in `name`, its end; else NULL. Its brackets are part
// of it, and so is a blank before its template arguments.
const char *skip_operator(const char *name, const char *at);
// Whether the bracket at `at` opens template arguments or parameters. Others are part of the name,
// as in "(anonymous namespace)", Go's "(*T)" and Rust's "<T as Trait>".
bool opens_list(const char *name, const char *at);

// Appends the name of a compiled method, without what says which of a runtime's compilers made it.
void append_without_tier(GString *out, const char *compiled);
