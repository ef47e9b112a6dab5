// annotate from end to end: import, listing, output; then messages and the exit status.
#include "../commands.h"
#include "../destination.h"
#include "base/notices.h"
#include "reading.h"

#include <errno.h>

// One of the first two is made, unless a terminal gets source.
struct listings {
	SourceListing *source;
	AssemblyListing *assembly;
	struct listing_text for_terminal; // its `out` is NULL for any other destination
};

static bool annotate(Task *task, AnnotateRequest *request, struct listings *listings,
		     GError **error)
{
	GPtrArray *notices = task->notices;
	if (!read_for_annotation(task, request, error))
		return false;
	request->style.places = task->places;
	const Table *table = task->view->table;
	if (!table_shown(table)->len)
		add_notice(notices, NOTE "no symbol reaches --threshold");
	const struct annotation_style *style = &request->style;
	struct listing_text *text = &listings->for_terminal;
	text->out = style->on_terminal ? writer_new(-1) : NULL;
	if (request->assembly)
		listings->assembly = assembly_listing_new(table, style, notices, error);
	else if (!text->out)
		listings->source = source_listing_new(table, style, notices, error);
	else if (show_hot_source(text, table, style, notices, error))
		return true;
	else if (request->functions->len && !style->with_source &&
		 (listings->assembly = assembly_listing_new(table, style, notices, NULL))) {
		g_clear_error(error);
		add_notice(notices, NOTE "that code has no source lines, so this is its assembly");
	}
	if (listings->assembly && text->out)
		assembly_listing_show(text, listings->assembly);
	return listings->assembly || listings->source;
}

// Scripts look for this line of opannotate's.
static void tell_unreadable_as_opannotate(const SourceListing *listing)
{
	for (unsigned i = 0; i < source_listing_count(listing); i++) {
		struct listed_source file = source_listing_file(listing, i);
		if (!file.found)
			fprintf(stderr, "opannotate (warning): unable to open for reading: %s\n",
				file.name);
	}
}

static bool write_files(const AnnotateRequest *request, const SourceListing *listing,
			GError **error)
{
	for (unsigned i = 0; i < source_listing_count(listing); i++) {
		g_autofree char *path = g_build_filename(
			request->output_directory, source_listing_file(listing, i).path, NULL);
		g_autofree char *directory = g_path_get_dirname(path);
		if (g_mkdir_with_parents(directory, 0777))
			return fail(error, "cannot make %s: %s", directory, g_strerror(errno));
		g_auto(Destination) destination = { 0 };
		if (!destination_open(&destination, path, error))
			return false;
		source_listing_write_file(destination.out, listing, i);
		if (!destination_finish(&destination, error))
			return false;
	}
	return true;
}

static bool print(const AnnotateRequest *request, const struct listings *listings, GError **error)
{
	g_auto(Destination) destination = { 0 };
	if (!destination_open(&destination, NULL, error))
		return false;
	if (request->pages)
		pager_attach(&destination.pager, destination.out);
	const struct listing_text *text = &listings->for_terminal;
	for (size_t i = 0; text->out && i < text->out->used; i++) {
		destination.pager.lines += text->out->data[i] == '\n';
		if (i < text->hottest)
			destination.pager.line = destination.pager.lines;
	}
	if (text->out)
		put_bytes(destination.out, text->out->data, text->out->used);
	else if (listings->assembly)
		assembly_listing_write(destination.out, listings->assembly);
	else
		source_listing_write(destination.out, listings->source);
	return destination_finish(&destination, error);
}

int run_annotate(Task *task, GError **error)
{
	AnnotateRequest request = { 0 };
	struct listings listings = { 0 };
	bool done = annotate_request_parse(&request, task, error) &&
		    annotate(task, &request, &listings, error) &&
		    (request.output_directory ? write_files(&request, listings.source, error)
					      : print(&request, &listings, error));
	// These come last, where a long listing does not push them off the screen.
	if (listings.source && request.style.as_opannotate)
		tell_unreadable_as_opannotate(listings.source);
	tell_notices(task->notices);
	g_clear_pointer(&listings.source, source_listing_free);
	g_clear_pointer(&listings.assembly, assembly_listing_free);
	g_clear_pointer(&listings.for_terminal.out, writer_free);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
