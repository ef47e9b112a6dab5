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

struct packed_view {
	const View *view;
	const struct style *style;
	const char *attributes; // of the elements that hold its parts
};

static void put_part(void *data, size_t part, Writer *out)
{
	enum { EFFORT = 2 }; // More takes longer, and saves a percent or two.
	const struct packed_view *packed = data;
	g_autoptr(Writer) json = writer_new(-1);
	pack_view(json, packed->view, packed->style, (enum page_part)part);
	g_autoptr(GBytes) bytes =
		deflate_whole((struct span){ json->data, json->used }, AS_ZLIB, EFFORT);
	g_autofree char *text =
		g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
	put_format(out, "<script %s>", packed->attributes);
	put_text(out, text);
	put_text(out, "</script>\n");
}

static void put_view(Writer *out, struct packed_view packed)
{
	parallel_write(out, packed.view->scope->query->jobs, PAGE_PARTS, put_part, &packed);
}

// The page unpacks this view only when it is asked for.
static void put_my_code(Writer *out, const View *view, const struct style *style)
{
	struct style second = *style;
	const View *mine = view->page_data->my_code == MY_CODE_BY_VIEW && style->ask_my_code
				   ? style->ask_my_code(style->asker, &second.notices)
				   : NULL;
	if (mine)
		put_view(out, (struct packed_view){ mine, &second,
						    "class=\"my-code-data\" type=\"text/plain\"" });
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
	put_view(data, (struct packed_view){ view, style,
					     "class=\"data\" type=\"application/octet-stream\"" });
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
