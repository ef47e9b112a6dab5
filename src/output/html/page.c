// One page that needs nothing else. Its data is JSON, deflated and in base64, so no name can end
// the element that holds it.
#include "page.h"

#include "../common/labels.h"
#include "base/deflate.h"
#include "data.h"
#include "sources.h"

// The files, one after another, as one string.
#define EMBED(name, files)                                                                         \
	__asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection");                \
	extern const char(name)[] __attribute__((visibility("hidden")))
#define ASSET(file) ".incbin \"src/output/html/" file "\"\n"

EMBED(page_html, ASSET("page.html"));
EMBED(page_css, ASSET("page.css"));
// clang-format off
EMBED(page_js, ASSET("labels.js") ASSET("data.js") ASSET("loading.js") ASSET("samples.js")
	       ASSET("part.js") ASSET("stacks.js") ASSET("wording.js") ASSET("elements.js")
	       ASSET("address.js") ASSET("search.js") ASSET("flame.js") ASSET("graphs.js")
	       ASSET("strip.js") ASSET("table.js") ASSET("lines.js") ASSET("copy.js")
	       ASSET("detail.js") ASSET("heading.js") ASSET("page.js"));
// clang-format on
EMBED(svg_js, ASSET("labels.js") ASSET("svg.js"));

const char *svg_script(void)
{
	return svg_js;
}

// Each piece of the JSON is compressed by itself, and has an element of its own.
struct pieces {
	GArray *each; // struct span
	const char *attributes;
};

static void put_piece(void *data, size_t index, Writer *out)
{
	enum { EFFORT = 2 }; // More takes longer, and saves a percent or two.
	const struct pieces *pieces = data;
	g_autoptr(GBytes) bytes =
		deflate_whole(g_array_index(pieces->each, struct span, index), AS_ZLIB, EFFORT);
	g_autofree char *text =
		g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
	put_format(out, "<script %s>", pieces->attributes);
	put_text(out, text);
	put_text(out, "</script>\n");
}

static void put_view(Writer *out, const View *view, const struct style *style,
		     const char *attributes)
{
	enum { PIECE_SIZE = 1 << 20 };
	g_autoptr(GPtrArray) texts = pack_view(view, style);
	g_autoptr(GArray) pieces = array_of(struct span);
	for_each_pointer(const Writer, text, texts) {
		for (size_t at = 0; at < text->used; at += PIECE_SIZE)
			g_array_append_vals(
				pieces,
				&(struct span){ text->data + at, MIN(text->used - at, PIECE_SIZE) },
				1);
	}
	parallel_write(out, view->scope->query->jobs, pieces->len, put_piece,
		       &(struct pieces){ pieces, attributes });
}

// The page unpacks this view only when it is asked for.
static void put_my_code(Writer *out, const View *view, const struct style *style)
{
	struct style second = *style;
	const View *mine = view->page_data->my_code == MY_CODE_BY_VIEW && style->ask_my_code
				   ? style->ask_my_code(style->asker, &second.notices)
				   : NULL;
	if (mine)
		put_view(out, mine, &second, "class=\"my-code-data\" type=\"text/plain\"");
}

// Writes the page up to a mark, and returns what follows that.
static const char *put_up_to(Writer *out, const char *rest, const char *mark)
{
	const char *place = strstr(rest, mark);
	put_bytes(out, rest, (size_t)(place - rest));
	return place + strlen(mark);
}

// The script comes before the data, so that it can tell of a file that was cut short. The first
// view is packed before the second is asked for, which may change the profile, and comes last.
static void write_html(Writer *out, const View *view, const struct style *style)
{
	g_autoptr(Writer) data = writer_new(-1);
	put_view(data, view, style, "class=\"data\" type=\"application/octet-stream\"");
	const char *rest = put_up_to(out, page_html, "/*STYLE*/");
	put_text(out, page_css);
	rest = put_up_to(out, rest, "/*SCRIPT*/");
	put_text(out, page_js);
	rest = put_up_to(out, rest, "<!--DATA-->\n");
	put_my_code(out, view, style);
	put_large(out, data->data, data->used);
	put_text(out, rest);
}

static void warn(const View *view, const struct style *style, GPtrArray *notices)
{
	g_autoptr(GArray) sources = page_sources(view, style);
	tell_doubtful_sources(sources, notices);
}

const struct format html_format = {
	.name = "html",
	.file_names = "*.html *.htm",
	.lacks = OF_LISTS,
	.parts = PART_GRAPH | PART_CALLERS | PART_PAGE_DATA,
	.warn = warn,
	.write = write_html,
};
