// The opimport link. Sample files of every ABI are read as they are, so it only copies one.
#include "../commands.h"
#include "../terminal.h"
#include "import/operf.h"
#include "io/files.h"

static const struct option_row rows[] = {
	{ "abi", 'a', "FILE", .help = "the recording machine's abi file; not needed" },
	{ "output", 'o', "FILE", .help = "write the sample file here" },
	{ "force", 'f', NULL, .help = "copy even if the ABI is this machine's, as is always done" },
	{ "verbose", 'V', NULL, .help = "tell what was copied" },
	{ "version", 'v', NULL, .help = "show the version" },
	{ "help", '?', NULL, .help = "show this help" },
	{ "usage", 0, NULL, .help = "show the options briefly" },
	{ 0 },
};

static const struct option_group groups[] = { { "Options:", rows }, { 0 } };

const struct usage opimport_usage = { "opimport", "[OPTION...] SAMPLE-FILE", groups,
				      .epilogue = "\nSee opreport-like-links(1) for the rest.\n" };

static bool copy_sample_file(const Options *options, GError **error)
{
	const char *output = option_value(options, "output"), *abi = option_value(options, "abi");
	if (options->arguments->len != 1 || !output)
		return fail(error, "give exactly one sample file, and --output");
	if (abi && !is_regular_file(abi))
		return fail(error, "--abi: %s is not a file", abi);
	const char *input = options->arguments->pdata[0];
	g_autoptr(GBytes) bytes = file_read(input, error);
	if (!bytes)
		return false;
	struct span data = span_of_bytes(bytes);
	// Scripts convert each file of a session, and so those of our operf's recordings too.
	if (!span_starts(data, "DAE\n") && !strstr(input, RECORDINGS "/"))
		return fail(error, "%s is no OProfile sample file", input);
	// OProfile's tool adds to an existing file. Replacing that file would lose its samples.
	struct stat status;
	if (!stat(output, &status) && (status.st_size || !S_ISREG(status.st_mode)))
		return fail(error,
			    "%s exists; import into another session, and name both in the report",
			    output);
	if (!g_file_set_contents_full(output, data.at, (gssize)data.size,
				      G_FILE_SET_CONTENTS_CONSISTENT, 0666, error))
		return false;
	if (option_given(options, "verbose"))
		tell("copied unchanged, as every ABI is read directly: ", input);
	return true;
}

int run_opimport(Task *task, GError **error)
{
	return copy_sample_file(task->options, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}
