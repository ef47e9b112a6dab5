// APP/{dep}/IMAGE[/{cg}/CALLEE]/EVENT.COUNT.UNITMASK.TGID.TID.CPU
#include "session.h"

// Cuts the last field off a list that dots separate.
static struct span take_last(struct span *list)
{
	const char *dot = list->size ? memrchr(list->at, '.', list->size) : NULL;
	if (!dot)
		return span_of("");
	struct span field = span_between(dot + 1, span_end(*list));
	*list = span_between(list->at, dot);
	return field;
}

static bool take_id(struct span *list, int32_t *id)
{
	struct span field = take_last(list);
	uint64_t number = 0;
	bool numbered = span_to_number(field, 10, &number) && number <= INT32_MAX;
	*id = numbered ? (int32_t)number : ANY;
	return numbered || span_is(field, "all");
}

static bool parse_image(struct span text, struct named_image *image)
{
	*image = (struct named_image){ .path = text };
	if (span_take(&image->path, "/{root}") || span_take(&image->path, "/{kern}"))
		return span_starts(image->path, "/") && image->path.size > 1;
	// The name of a region may itself hold slashes, as "/dev/zero" does.
	const char *slash = span_starts(text, "/{anon") ? memrchr(text.at, '/', text.size) : NULL;
	if (!slash || slash == text.at || slash[-1] != '}')
		return false;
	image->anon = span_between(text.at + 1, slash);
	struct span range = image->path = span_between(slash + 1, span_end(text));
	uint64_t number;
	return span_to_number(take_last(&range), 16, &number) &&
	       span_to_number(take_last(&range), 16, &image->start) &&
	       span_to_number(range, 10, &number);
}

bool sample_name_parse(const char *path, struct sample_name *name)
{
	const char *slash = strrchr(path, '/');
	if (!slash)
		return false;
	*name = (struct sample_name){ .event = span_of(slash + 1) };
	if (!take_id(&name->event, &name->cpu) || !take_id(&name->event, &name->tid) ||
	    !take_id(&name->event, &name->tgid) ||
	    !span_to_number(take_last(&name->event), 10, &name->unit_mask) ||
	    !span_to_number(take_last(&name->event), 10, &name->count) || !name->event.size ||
	    name->unit_mask > UINT32_MAX)
		return false;

	struct span images = span_between(path, slash);
	const char *cg = span_find(images, "/{cg}/");
	name->has_arcs = cg != NULL;
	if (cg && !parse_image(span_between(cg + strlen("/{cg}"), slash), &name->callee))
		return false;
	images = span_between(path, cg ?: slash);
	// The oldest sessions leave "{dep}" out for an application's own samples.
	const char *dep = span_find(images, "/{dep}/");
	name->app_directory = span_between(path, dep ? dep + strlen("/{dep}") : path);
	return parse_image(span_between(path, dep ?: span_end(images)), &name->app) &&
	       parse_image(span_skip(images, name->app_directory.size), &name->image);
}

char *named_image_text(const struct named_image *image)
{
	if (!image->anon.size)
		return span_dup(image->path);
	struct span name = { image->anon.at, image->anon.size - 1 }, tgid = image->path;
	if (!span_take(&name, "{anon:"))
		name = span_of("anon");
	struct span end = take_last(&tgid), start = take_last(&tgid);
	return g_strdup_printf("%.*s (tgid:%.*s range:%.*s-%.*s)", SPAN_ARG(name), SPAN_ARG(tgid),
			       SPAN_ARG(start), SPAN_ARG(end));
}
