#include "code_pages.h"

// A page is known by the index of its first bucket.
enum { PAGE_BUCKETS = CODE_PAGE / CODE_BUCKET };

struct page_key {
	uint64_t module, offset;
};

CodePages *code_pages_new(PerfImages *images, struct tally *tally)
{
	CodePages *pages = g_new(CodePages, 1);
	*pages = (CodePages){ images,
			      tally,
			      interner_new(sizeof(bool)),
			      array_of(uint32_t),
			      array_of(struct code_piece),
			      array_of(struct site) };
	return pages;
}

void code_pages_free(CodePages *pages)
{
	interner_free(pages->pages);
	g_array_unref(pages->buckets);
	g_array_unref(pages->pieces);
	g_array_unref(pages->sites);
	g_free(pages);
}

static void cut_page(CodePages *pages, uint32_t page, bool parts_unnamed)
{
	const struct page_key *key = interner_key(pages->pages, page / PAGE_BUCKETS);
	const struct module *module = perf_module(pages->images, (uint32_t)key->module);
	uint32_t *buckets = &g_array_index(pages->buckets, uint32_t, page);
	for (uint32_t within = 0, bucket = 0; within < CODE_PAGE;) {
		uint64_t offset = key->offset + within, length;
		uint32_t symbol = module_find_run(module, offset, &length);
		if (symbol == NO_ID && parts_unnamed)
			module_limit_unnamed_run(module, offset, &length);
		struct site site = { symbol != NO_ID  ? symbol
				     : module->binary ? offset
						      : 0,
				     (uint32_t)key->module, symbol != NO_ID };
		within += (uint32_t)MIN(length, CODE_PAGE - within);
		while (bucket * CODE_BUCKET < within)
			buckets[bucket++] = pages->pieces->len;
		struct code_piece piece = { within, NO_ID };
		g_array_append_val(pages->sites, site);
		g_array_append_val(pages->pieces, piece);
	}
}

uint32_t code_page(CodePages *pages, uint32_t module, uint64_t offset)
{
	struct page_key key = { module, offset };
	uint32_t page = interner_add(pages->pages, &key, sizeof key) * PAGE_BUCKETS;
	if (page == pages->buckets->len) {
		Modules *modules = pages->images->modules;
		if (modules->import->options->needs.symbols)
			module_open(modules, perf_module(pages->images, module));
		g_array_set_size(pages->buckets, page + PAGE_BUCKETS);
		cut_page(pages, page, false);
	}
	return page;
}

static const struct site *site_of(const CodePages *pages, const struct code_piece *piece)
{
	return &g_array_index(pages->sites, struct site,
			      piece - (const struct code_piece *)pages->pieces->data);
}

static bool is_unnamed_code(const CodePages *pages, const struct site *site)
{
	const struct module *module = perf_module(pages->images, site->module);
	uint64_t address;
	return !site->is_symbol && pages->images->modules->parts_unnamed &&
	       module_address(module, site->offset, &address) &&
	       !binary_stub_at(module->binary, address);
}

// Nearly every page has padding between its symbols. So the unwind tables are read, and the page is
// cut again by them, only once such a gap is hit.
uint32_t code_page_new_frame(CodePages *pages, uint32_t page, unsigned within)
{
	struct code_piece *piece = code_page_piece(pages, page, within);
	bool *parts_unnamed = interner_value(pages->pages, page / PAGE_BUCKETS);
	if (!*parts_unnamed && is_unnamed_code(pages, site_of(pages, piece))) {
		*parts_unnamed = true;
		cut_page(pages, page, true);
		piece = code_page_piece(pages, page, within);
	}
	return piece->frame = tally_frame(pages->tally, site_of(pages, piece), sizeof(struct site));
}
