#include "code_pages.h"

// A page is known by the index of its first bucket.
enum { PAGE_BUCKETS = CODE_PAGE / CODE_BUCKET };

struct page {
	struct page_key {
		uint64_t module, offset;
	} key;
	uint32_t first_piece;
	bool parts_unnamed; // its unnamed functions are cut apart
};

CodePages *code_pages_new(PerfImages *images, struct tally *tally)
{
	CodePages *pages = g_new(CodePages, 1);
	*pages = (CodePages){ images,
			      tally,
			      catalog_of(struct page),
			      array_of(uint32_t),
			      array_of(struct code_piece),
			      array_of(uint32_t) };
	return pages;
}

void code_pages_free(CodePages *pages)
{
	catalog_free(pages->pages);
	g_array_unref(pages->buckets);
	g_array_unref(pages->pieces);
	g_array_unref(pages->symbols);
	g_free(pages);
}

static void cut_page(CodePages *pages, uint32_t id)
{
	struct page *page = catalog_at(pages->pages, id / PAGE_BUCKETS);
	const struct module *module = perf_module(pages->images, (uint32_t)page->key.module);
	uint32_t *buckets = &g_array_index(pages->buckets, uint32_t, id);
	struct code_piece pieces[CODE_PAGE];
	uint32_t symbols[CODE_PAGE], count = 0, near = NO_ID;
	page->first_piece = pages->pieces->len;
	for (uint32_t within = 0, bucket = 0; within < CODE_PAGE; count++) {
		uint64_t offset = page->key.offset + within, length;
		symbols[count] = module_find_run(module, offset, &near, &length);
		if (symbols[count] == NO_ID && page->parts_unnamed)
			module_limit_unnamed_run(module, offset, &length);
		within += (uint32_t)MIN(length, CODE_PAGE - within);
		while (bucket * CODE_BUCKET < within)
			buckets[bucket++] = page->first_piece + count;
		pieces[count] = (struct code_piece){ within, NO_ID };
	}
	g_array_append_vals(pages->pieces, pieces, count);
	g_array_append_vals(pages->symbols, symbols, count);
}

uint32_t code_page(CodePages *pages, uint32_t module, uint64_t offset)
{
	uint32_t id =
		catalog_add(pages->pages, &(struct page_key){ module, offset }) * PAGE_BUCKETS;
	if (id == pages->buckets->len) {
		Modules *modules = pages->images->modules;
		if (modules->import->options->needs.symbols)
			module_open(modules, perf_module(pages->images, module));
		g_array_set_size(pages->buckets, id + PAGE_BUCKETS);
		cut_page(pages, id);
	}
	return id;
}

static uint32_t index_of(const CodePages *pages, const struct code_piece *piece)
{
	return (uint32_t)(piece - (const struct code_piece *)pages->pieces->data);
}

static struct site site_of(const CodePages *pages, const struct page *page,
			   const struct code_piece *piece)
{
	uint32_t module = (uint32_t)page->key.module;
	uint32_t symbol = g_array_index(pages->symbols, uint32_t, index_of(pages, piece));
	if (symbol != NO_ID)
		return (struct site){ symbol, module, true };
	uint32_t start = index_of(pages, piece) == page->first_piece ? 0 : piece[-1].end;
	return (struct site){ perf_module(pages->images, module)->binary ? page->key.offset + start
									 : 0,
			      module, false };
}

static bool is_unnamed_code(const CodePages *pages, const struct site *site)
{
	const struct module *module = perf_module(pages->images, site->module);
	uint64_t address;
	return !site->is_symbol && pages->images->modules->parts_unnamed &&
	       module_address(module, site->offset, &address) &&
	       !binary_stub_at(module->binary, address);
}

uint32_t code_page_frame(CodePages *pages, uint32_t id, unsigned within)
{
	struct code_piece *piece = code_page_piece(pages, id, within);
	if (piece->frame != NO_ID)
		return piece->frame;
	struct page *page = catalog_at(pages->pages, id / PAGE_BUCKETS);
	struct site site = site_of(pages, page, piece);
	// Nearly every page has padding between its symbols. So the unwind tables are read, and the
	// page is cut again by them, only once such a gap is hit.
	if (!page->parts_unnamed && is_unnamed_code(pages, &site)) {
		page->parts_unnamed = true;
		cut_page(pages, id);
		piece = code_page_piece(pages, id, within);
		site = site_of(pages, page, piece);
	}
	// Only a symbol at the edge of a page is likely to have a frame already. A second frame for
	// another does no harm.
	bool is_inner = index_of(pages, piece) > page->first_piece && piece->end < CODE_PAGE;
	return piece->frame = site.is_symbol && is_inner
				      ? tally_append_frame(pages->tally, &site, sizeof site)
				      : tally_frame(pages->tally, &site, sizeof site);
}
