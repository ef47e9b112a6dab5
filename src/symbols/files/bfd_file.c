#include "bfd_file.h"

#define PACKAGE "opreport-like" // bfd.h refuses to compile without one
#include <bfd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct BfdFile {
	bfd *handle;
	asymbol **symbols;
	bool symbols_read;
};

static void ignore_message(const char *format, va_list arguments)
{
	(void)format, (void)arguments;
}

static void start_libbfd(void)
{
	bfd_init();
	bfd_set_error_handler(ignore_message);
}

static void hide_sections(bfd *handle, const char *name)
{
	for (asection *section; (section = bfd_get_section_by_name(handle, name));)
		bfd_rename_section(section, ".hidden");
}

// Where a file lacks DWARF, libbfd searches this host for more by itself. The finder has done
// that search already, and only in the places that are allowed.
static void hide_links(bfd *handle, bool confined)
{
	handle->build_id = NULL;
	hide_sections(handle, ".note.gnu.build-id");
	hide_sections(handle, ".gnu_debuglink");
	if (confined)
		hide_sections(handle, ".gnu_debugaltlink");
}

BfdFile *bfd_file_open(const char *path, bool confined)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, start_libbfd);
	pthread_mutex_lock(&lock);
	bfd *handle = bfd_openr(path, NULL);
	if (handle) {
		handle->flags |= BFD_DECOMPRESS;
		if (bfd_check_format(handle, bfd_object))
			hide_links(handle, confined);
		else
			g_clear_pointer(&handle, bfd_close);
	}
	pthread_mutex_unlock(&lock);
	BfdFile *file = handle ? g_new0(BfdFile, 1) : NULL;
	if (file)
		file->handle = handle;
	return file;
}

void bfd_file_free(BfdFile *file)
{
	if (!file)
		return;
	pthread_mutex_lock(&lock);
	bfd_close(file->handle);
	pthread_mutex_unlock(&lock);
	g_free(file->symbols);
	g_free(file);
}

void bfd_file_stubs(BfdFile *file, GArray *stubs, GStringChunk *strings)
{
	hold_lock(&lock);
	long room = bfd_get_dynamic_symtab_upper_bound(file->handle);
	g_autofree asymbol **dynamic = room > 0 ? g_try_malloc((size_t)room) : NULL;
	long count = dynamic ? bfd_canonicalize_dynamic_symtab(file->handle, dynamic) : 0;
	g_autofree asymbol *made = NULL;
	count = count > 0 ? bfd_get_synthetic_symtab(file->handle, 0, NULL, count, dynamic, &made)
			  : 0;
	for (long i = 0; i < count; i++) {
		struct code_symbol stub = { .address = bfd_asymbol_value(&made[i]),
					    .name = g_string_chunk_insert(strings, made[i].name) };
		g_array_append_val(stubs, stub);
	}
}

struct code_line bfd_file_line(BfdFile *file, const char *section_name, uint64_t offset,
			       GStringChunk *strings, GArray *calls)
{
	hold_lock(&lock);
	if (!file->symbols_read) {
		long room = bfd_get_symtab_upper_bound(file->handle);
		file->symbols = room > 0 ? g_try_malloc0((size_t)room) : NULL;
		if (file->symbols && bfd_canonicalize_symtab(file->handle, file->symbols) < 0)
			g_clear_pointer(&file->symbols, g_free);
		file->symbols_read = true;
	}
	struct code_line line = { 0 };
	asection *section = bfd_get_section_by_name(file->handle, section_name);
	const char *source = NULL, *function = NULL;
	unsigned number;
	if (section && file->symbols &&
	    bfd_find_nearest_line(file->handle, section, file->symbols, offset, &source, &function,
				  &number) &&
	    source && *source)
		line = (struct code_line){ g_string_chunk_insert_const(strings, source), number };
	// Each step outwards tells the place of a call, and the function that makes it.
	for (const char *caller; calls && line.file && function &&
				 bfd_find_inliner_info(file->handle, &source, &caller, &number);
	     function = caller) {
		struct inlined_call call = {
			.name = g_string_chunk_insert_const(strings, function),
			.site = { source ? g_string_chunk_insert_const(strings, source) : NULL,
				  number }
		};
		g_array_append_val(calls, call);
	}
	return line;
}
