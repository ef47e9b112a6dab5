// The output formats, and how one is chosen.
#include "request.h"

static const struct format formats[] = {
	{ "text", " txt ", write_text, SHOWS_ANY_VIEW | SHOWS_TREES | SHOWS_DETAILS },
	{ "xml", " xml ", write_xml, SHOWS_DETAILS },
	{ "json", " json ", write_json,
	  SHOWS_ANY_VIEW | SHOWS_TREES | SHOWS_DETAILS | SHOWS_CHILDREN },
	{ "csv", " csv ", write_csv, SHOWS_ANY_VIEW | SHOWS_DETAILS },
	{ "folded", " folded collapsed ", write_folded, NEEDS_STACKS | FIRST_CLASS_ONLY },
	{ "pprof", " pprof pb pb.gz ", write_pprof, NEEDS_STACKS | IS_BINARY },
	{ "callgrind", " callgrind ", write_callgrind, SHOWS_ARCS | SHOWS_DETAILS },
	{ "dot", " dot gv ", write_dot, SHOWS_ARCS | SHOWS_CHILDREN | FIRST_CLASS_ONLY },
	{ "svg", " svg ", write_svg, NEEDS_STACKS | FIRST_CLASS_ONLY },
	{ "html", " html htm ", write_html, SHOWS_ARCS | SHOWS_CHILDREN | LIKES_STACKS },
};

static bool is_named_like(const struct format *format, const char *path)
{
	g_autofree char *name = g_ascii_strdown(base_name(path), -1);
	for (const char *dot = name; (dot = strchr(dot, '.'));) {
		g_autofree char *extension = g_strconcat(" ", ++dot, " ", NULL);
		if (strstr(format->extensions, extension))
			return true;
	}
	return format->write == write_callgrind && g_str_has_prefix(name, "callgrind.out");
}

bool choose_format(Request *request, GError **error)
{
	const char *name = last_of(request->options.format);
	if (request->options.xml && name && strcmp(name, "xml") != 0)
		return fail(error, "--xml contradicts --format=%s", name);
	name = request->options.xml ? "xml" : name;
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (name ? !strcmp(name, formats[i].name)
			 : request->output && !request->import.as_opreport &&
				    is_named_like(&formats[i], request->output)) {
			request->format = &formats[i];
			return true;
		}
	}
	request->format = formats;
	return !name || fail(error,
			     "--format=%s: expected text, xml, json, csv, folded, pprof, "
			     "callgrind, dot, svg or html",
			     name);
}
