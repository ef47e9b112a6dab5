#include "code_pages.h"

#include "base/pages.h"

enum { HEAD_WORDS = sizeof(struct cut) / sizeof(uint32_t) };

struct page {
	struct page_key {
		uint64_t module, offset;
	} key;
	uint32_t cut;       // the latest
	bool parts_unnamed; // its unnamed functions are cut apart
};

CodePages *code_pages_new(PerfImages *images, struct tally *tally)
{
	CodePages *pages = zeroed_new(sizeof *pages);
	pages->images = images;
	pages->tally = tally;
	pages->pages = catalog_of(struct page);
	pages->words = array_of(uint32_t);
	pages->symbols = array_of(uint32_t);
	return pages;
}

void code_pages_free(CodePages *pages)
{
	catalog_free(pages->pages);
	g_array_unref(pages->words);
	g_array_unref(pages->symbols);
	g_free(pages);
}

static void cut_page(CodePages *pages, struct page *page)
{
	const struct module *module = perf_module(pages->images, (uint32_t)page->key.module);
	page->cut = pages->words->len;
	g_array_set_size(pages->words, page->cut + HEAD_WORDS);
	g_array_set_size(pages->symbols, page->cut + HEAD_WORDS);
	struct cut *cut = code_cut_at(pages, page->cut);
	uint32_t pieces[CODE_PAGE], symbols[CODE_PAGE], count = 0, near = NO_ID;
	for (uint32_t within = 0, bucket = 0; within < CODE_PAGE; count++) {
		uint64_t offset = page->key.offset + within, length;
		symbols[count] = module_find_run(module, offset, &near, &length);
		if (symbols[count] == NO_ID && page->parts_unnamed)
			module_limit_unnamed_run(module, offset, &length);
		within += (uint32_t)MIN(length, CODE_PAGE - within);
		while (bucket * CODE_BUCKET < within)
			cut->buckets[bucket++] = (uint8_t)MIN(count, UINT8_MAX);
		pieces[count] = (within - 1) << FRAME_BITS | NO_FRAME;
	}
	g_array_append_vals(pages->words, pieces, count);
	g_array_append_vals(pages->symbols, symbols, count);
}

static struct page *page_at(CodePages *pages, uint32_t module, uint64_t offset)
{
	uint32_t known = pages->pages->count;
	struct page *page = catalog_put(pages->pages, &(struct page_key){ module, offset });
	if (pages->pages->count > known) {
		Modules *modules = pages->images->modules;
		if (modules->import->options->needs.symbols)
			module_open(modules, perf_module(pages->images, module));
		cut_page(pages, page);
	}
	return page;
}

// Where a piece ends in its page.
static uint32_t end_of(uint32_t piece)
{
	return (piece >> FRAME_BITS) + 1;
}

static struct site site_of(const CodePages *pages, const struct page *page, const uint32_t *piece)
{
	uint32_t module = (uint32_t)page->key.module;
	uint32_t symbol = g_array_index(pages->symbols, uint32_t,
					piece - (const uint32_t *)pages->words->data);
	if (symbol != NO_ID)
		return (struct site){ symbol, module, true };
	if (!perf_module(pages->images, module)->binary)
		return (struct site){ 0, module, false };
	uint32_t start = piece == code_cut_at(pages, page->cut)->pieces ? 0 : end_of(piece[-1]);
	return (struct site){ page->key.offset + start, module, false };
}

static bool is_unnamed_code(const CodePages *pages, const struct site *site)
{
	const struct module *module = perf_module(pages->images, site->module);
	uint64_t address;
	return !site->is_symbol && pages->images->modules->parts_unnamed &&
	       module_address(module, site->offset, &address) &&
	       !binary_stub_at(module->binary, address);
}

static uint32_t frame_in_page(CodePages *pages, struct page *page, unsigned within)
{
	uint32_t *piece = code_piece_at(code_cut_at(pages, page->cut), within);
	if ((*piece & NO_FRAME) != NO_FRAME)
		return *piece & NO_FRAME;
	struct site site = site_of(pages, page, piece);
	// Nearly every page has padding between its symbols. So the unwind tables are read, and the
	// page is cut again by them, only once such a gap is hit.
	if (!page->parts_unnamed && is_unnamed_code(pages, &site)) {
		page->parts_unnamed = true;
		cut_page(pages, page);
		piece = code_piece_at(code_cut_at(pages, page->cut), within);
		site = site_of(pages, page, piece);
	}
	// A symbol inside a page is not likely to have a frame yet, and a second one does no harm.
	bool is_inside = site.is_symbol && piece != code_cut_at(pages, page->cut)->pieces &&
			 end_of(*piece) < CODE_PAGE;
	uint32_t frame = is_inside && pages->tally->frames->count < NO_FRAME
				 ? tally_append_frame(pages->tally, &site, sizeof site)
				 : tally_frame(pages->tally, &site, sizeof site);
	*piece -= NO_FRAME - MIN(frame, NO_FRAME);
	return frame;
}

uint32_t code_page_frame(CodePages *pages, uint32_t tag, uint64_t address, uint32_t module,
			 uint64_t offset)
{
	struct page *page = page_at(pages, module, offset);
	uint32_t frame = frame_in_page(pages, page, address % CODE_PAGE);
	pages->recent[code_recent_place(tag, address)] =
		(struct recent_page){ address / CODE_PAGE, tag, page->cut };
	return frame;
}
