#include "code_pages.h"

CodePages *code_pages_new(PerfImages *images, struct tally *tally)
{
	CodePages *pages = g_new(CodePages, 1);
	*pages = (CodePages){ images,
			      tally,
			      interner_new(sizeof(uint32_t)),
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

static void cut_page(CodePages *pages, uint32_t index, uint64_t offset)
{
	Modules *modules = pages->images->modules;
	struct module *module = perf_module(pages->images, index);
	if (modules->import->options->needs.symbols)
		module_open(modules, module);
	uint32_t buckets[CODE_PAGE / CODE_BUCKET];
	for (uint32_t within = 0, bucket = 0; within < CODE_PAGE;) {
		uint64_t length;
		uint32_t symbol = module_find_run(module, offset + within, &length);
		struct site site = { symbol != NO_ID  ? symbol
				     : module->binary ? offset + within
						      : 0,
				     index, symbol != NO_ID };
		within += (uint32_t)MIN(length, CODE_PAGE - within);
		while (bucket * CODE_BUCKET < within)
			buckets[bucket++] = pages->pieces->len;
		struct code_piece piece = { within, NO_ID };
		g_array_append_val(pages->sites, site);
		g_array_append_val(pages->pieces, piece);
	}
	g_array_append_vals(pages->buckets, buckets, G_N_ELEMENTS(buckets));
}

uint32_t code_page(CodePages *pages, uint32_t module, uint64_t offset)
{
	uint64_t key[] = { module, offset };
	uint32_t known = pages->pages->count, *first = interner_put(pages->pages, key, sizeof key);
	if (pages->pages->count > known) {
		*first = pages->buckets->len;
		cut_page(pages, module, offset);
	}
	return *first;
}
