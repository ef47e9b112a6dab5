# all               builds build/opreport-like
# demo              builds it, and prints the call graph of a small session
# deps              installs the Debian packages for building; with `check` or `bench`, also for those
# deps-cases        installs those that the acceptance cases need
# deps-ci           installs those that all checks need
# check             runs the unit tests and the command tests
# check-sanitizers  runs those under ASan and UBSan, and the threaded ones under TSan
# check-consumers   has other programs read our output, and tries the packages
# check-debian      runs `deps demo` and `deps check` in a fresh root of the Debian release SUITE
# lint              checks formatting and warnings, and runs the linters
# fuzz              runs a libFuzzer target for each parser
# bench             measures the time and memory of each view, format and kind of input
# bench-debian      does so in a fresh root of the Debian release SUITE, beside its perf
# install           installs the program, man page and completions under DESTDIR and PREFIX
# install-compat    does the same, and adds links with the names of OProfile's tools
# uninstall         removes what those two installed
# dist, deb         make a source archive, or a Debian package
# clean             removes the build directory
VERSION = 0.7.0
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
# Newer releases of protobuf-c warn when their compiler runs without protoc.
PROTOC ?= $(or $(shell command -v protoc),protoc-c)

# The least version of each library. base.h holds the code to GLib's.
LEAST_VERSIONS = glibc:2.34 glib-2.0:2.68 libelf:0.183 libdw:0.183 binutils:2.35 popt:1.18 \
	libarchive:3.4.3 libzstd:1.4.8 zlib:1.2.11 liblzma:5.2.5 libdeflate:1.7 jansson:2.13 \
	libprotobuf-c:1.3.3 libxxhash:0.8.0 ncursesw:6.2 gmime-3.0:3.2.7
# Those that pkg-config finds. xxHash is compiled in from its header.
LIBRARIES = glib-2.0 libelf libdw popt libarchive libzstd zlib liblzma jansson libprotobuf-c
# Loaded when they are needed, so the build takes only their headers.
LOADED_LIBRARIES = gmime-3.0
# Expanded on first use, so that `make deps all` asks pkg-config after the packages are there.
# Their headers count as the system's, which keeps warnings and linters to our own code.
LIBRARY_CFLAGS = $(eval LIBRARY_CFLAGS := $(patsubst -I%,-isystem %, \
	$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) $(LOADED_LIBRARIES) ncursesw)))$(LIBRARY_CFLAGS)
# libbfd has no stable ABI, so it is linked statically where that can be done.
static = $(filter /%,$(shell $(CC) -print-file-name=lib$(1).a))
BFD_LIBS = $(or $(call static,bfd),-lbfd) $(call static,sframe) -liberty
# So is ncurses, which only --browse needs. Loading it would slow every start.
CURSES_LIBS = $(if $(and $(call static,ncursesw),$(call static,tinfo)), \
	$(call static,ncursesw) $(call static,tinfo),$(shell $(PKG_CONFIG) --libs ncursesw))
OWN_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DVERSION='"$(VERSION)"' -Iinclude \
	-isystem $(BUILD)/generated $(LIBRARY_CFLAGS)
COMPILE = $(CC) -std=gnu11 -pthread -Wall -Wextra $(OWN_CPPFLAGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS)
LIBS = $(BFD_LIBS) $(CURSES_LIBS) $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -ldeflate -lm -ldl

PROGRAM = $(BUILD)/opreport-like
SOURCES := $(sort $(shell find src -name '*.c'))
PAGE_FILES := $(wildcard $(addprefix src/output/html/*.,html css js))
SCHEMA = $(BUILD)/generated/profile.pb-c
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o) $(SCHEMA).o
MODULE_OBJECTS = $(filter-out %/cli/main.o,$(OBJECTS))
# With `deps` among the goals, nothing is built before it, even under -j.
AFTER_DEPS = $(filter deps deps-cases deps-ci,$(MAKECMDGOALS))

.PHONY: all demo clean
all: $(PROGRAM)

$(PROGRAM): $(OBJECTS)
	$(LINK) -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c $(SCHEMA).c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/libraries-checked: | $(AFTER_DEPS)
	@COMPILE='$(CC) $(CPPFLAGS)' PKG_CONFIG='$(PKG_CONFIG)' \
		src/packaging/check-libraries.sh $(LEAST_VERSIONS)
	@mkdir -p $(@D) && touch $@

$(SCHEMA).c: src/model/profile.proto | $(BUILD)/libraries-checked
	@mkdir -p $(@D)
	$(PROTOC) --proto_path=$(<D) --c_out=$(@D) $<

$(SCHEMA).o: $(SCHEMA).c
	$(COMPILE) -c -o $@ $<

# The assembler embeds these, which link-time optimization cannot follow.
$(BUILD)/src/output/html/page.o: $(PAGE_FILES)
$(BUILD)/src/output/html/page.o: COMPILE += -fno-lto

demo: $(PROGRAM)
	$(PROGRAM) --callgraph --threshold=5 fixtures/indexer.tar.xz

clean:
	rm -rf $(BUILD)

include src/packaging/packaging.mk tests/tests.mk
-include $(OBJECTS:.o=.d)
