// Every use of libbfd's files. It is not made for threads, so one lock covers all calls.
#include "internal.h"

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

BfdFile *bfd_file_open(const char *path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, start_libbfd);
	pthread_mutex_lock(&lock);
	bfd *handle = bfd_openr(path, NULL);
	if (handle) {
		handle->flags |= BFD_DECOMPRESS;
		if (!bfd_check_format(handle, bfd_object))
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
	pthread_mutex_lock(&lock);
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
	pthread_mutex_unlock(&lock);
}

// libbfd moves the sections of a relocatable file about while it reads lines, so a module's
// addresses are taken as offsets into .text.
static asection *section_at(bfd *handle, uint64_t address, uint64_t *offset)
{
	asection *text = bfd_get_section_by_name(handle, ".text");
	*offset = address;
	if (text && !(handle->flags & (EXEC_P | DYNAMIC)) && address < text->size)
		return text;
	for (asection *section = handle->sections; section; section = section->next) {
		*offset = address - section->vma;
		if ((section->flags & SEC_CODE) && address >= section->vma &&
		    *offset < section->size)
			return section;
	}
	return NULL;
}

struct code_line bfd_file_line(BfdFile *file, uint64_t address, GStringChunk *strings)
{
	pthread_mutex_lock(&lock);
	if (!file->symbols_read) {
		long room = bfd_get_symtab_upper_bound(file->handle);
		file->symbols = room > 0 ? g_try_malloc0((size_t)room) : NULL;
		if (file->symbols && bfd_canonicalize_symtab(file->handle, file->symbols) < 0)
			g_clear_pointer(&file->symbols, g_free);
		file->symbols_read = true;
	}
	struct code_line line = { 0 };
	uint64_t offset;
	asection *section = section_at(file->handle, address, &offset);
	const char *source = NULL, *function;
	unsigned number;
	if (section && file->symbols &&
	    bfd_find_nearest_line(file->handle, section, file->symbols, offset, &source, &function,
				  &number) &&
	    source && *source)
		line = (struct code_line){ g_string_chunk_insert_const(strings, source), number };
	pthread_mutex_unlock(&lock);
	return line;
}
