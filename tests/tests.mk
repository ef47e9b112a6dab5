# Tests, linters, fuzzers and the benchmark. Included by the Makefile.
# Debian's own, which is the one that sees python3-selenium.
PYTHON = $(firstword $(wildcard /usr/bin/python3) python3) -B -X utf8
UNIT_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c))
C_FILES = $(shell find src include tests -name '*.[ch]')
SANITIZE = -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all
FUZZ_SECONDS ?= 300

.PHONY: check check-sanitizers check-consumers check-debian lint lint-format lint-warnings \
	lint-tidy lint-scripts fuzz bench bench-debian

$(BUILD)/unit-tests: $(UNIT_OBJECTS) $(MODULE_OBJECTS)
	$(LINK) -o $@ $^ $(LIBS)

$(BUILD)/fuzzer: $(BUILD)/tests/fuzz/targets.o $(MODULE_OBJECTS)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS)

check: $(PROGRAM) $(BUILD)/unit-tests
	@PROGRAM=$(PROGRAM) $(PYTHON) tests/run.py --unit=$(BUILD)/unit-tests command

check-sanitizers:
	SANITIZED=1 $(MAKE) BUILD=$(BUILD)/address CC=clang \
		CFLAGS='$(SANITIZE) -fsanitize=address,undefined' check
	$(MAKE) BUILD=$(BUILD)/thread CC=clang CFLAGS='$(SANITIZE) -fsanitize=thread'
	SANITIZED=1 PROGRAM=$(BUILD)/thread/opreport-like $(PYTHON) tests/run.py command.test_scale \
		command.test_reading_ahead

# With other programs as readers and writers, a browser, and the packages.
check-consumers: $(PROGRAM)
	@PROGRAM=$(PROGRAM) $(PYTHON) tests/run.py consumers

# CASES names acceptance cases to run in that root too.
check-debian: dist
	@src/packaging/check-debian.sh '$(SUITE)' $(BUILD)/$(RELEASE).tar.gz $(CASES)

lint: lint-format lint-warnings lint-tidy lint-scripts

lint-format:
	@clang-format --dry-run -Werror $(C_FILES)

lint-warnings:
	$(MAKE) BUILD=$(BUILD)/gcc CC=gcc CFLAGS='-O2 -Werror'
	$(MAKE) BUILD=$(BUILD)/clang CC=clang CFLAGS='-O2 -Werror'

lint-tidy: $(SCHEMA).c
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P "$$(nproc)" -I @ \
		clang-tidy --quiet @ -- -std=gnu11 -fno-caret-diagnostics $(OWN_CPPFLAGS)

lint-scripts:
	flake8 --max-line-length=100 tests
	NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs eslint -f unix src/output/html
	tsc --allowJs --checkJs --noEmit --strict --target es2021 --typeRoots $(BUILD)/none src/output/html/*.js
	shellcheck .ci/run src/packaging/*.bash src/packaging/*.sh

fuzz: $(PROGRAM)
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang \
		CFLAGS='$(SANITIZE) -fsanitize=address,undefined,fuzzer-no-link' $(BUILD)/fuzz/fuzzer
	PROGRAM=$(PROGRAM) $(PYTHON) tests/fuzz/run.py $(BUILD)/fuzz/fuzzer $(FUZZ_SECONDS) $(FUZZ_TARGETS)

bench: $(PROGRAM)
	PROGRAM=$(PROGRAM) $(PYTHON) tests/bench/run.py $(BUILD)/bench $(TABLES)

bench-debian: dist
	@BENCH_TABLES='$(TABLES)' src/packaging/check-debian.sh '$(SUITE)' $(BUILD)/$(RELEASE).tar.gz

-include $(UNIT_OBJECTS:.o=.d) $(BUILD)/tests/fuzz/targets.d
