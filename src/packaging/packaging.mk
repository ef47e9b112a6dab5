# Dependencies, installation and packages. Included by the Makefile.
BUILD_PACKAGES = gcc make libc6-dev pkg-config libelf-dev libdw-dev binutils-dev libiberty-dev \
	libpopt-dev libglib2.0-dev libxxhash-dev libarchive-dev libzstd-dev zlib1g-dev \
	libdeflate-dev libjansson-dev libprotobuf-c-dev protobuf-c-compiler protobuf-compiler scdoc \
	liblzma-dev libncurses-dev libgmime-3.0-dev
CHECK_PACKAGES = python3 zstd lz4 time strace dwz linux-perf libdebuginfod1 libgoogle-perftools4 \
	binutils-aarch64-linux-gnu tmux jq
# `make check` needs these too. They are large, so `make deps demo` does without them.
TOOLCHAIN_PACKAGES = g++ clang llvm lld mold binutils-gold golang-go rustc valgrind
# Python's debug data gives the benchmark its lines.
BENCH_PACKAGES = python3-dbg
# What the acceptance cases need besides.
CASE_PACKAGES = xz-utils bzip2
CI_PACKAGES = clang-format clang-tidy libclang-rt-dev flake8 eslint node-typescript shellcheck \
	graphviz libxml2-utils chromium chromium-driver python3-selenium firefox-esr parallel \
	dpkg-dev git zsh bash-completion

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANUALS = $(patsubst doc/%.scd,$(BUILD)/%,$(wildcard doc/*.1.scd))
MANDIR = $(DATADIR)/man/man1
DOCDIR = $(DATADIR)/doc/opreport-like
BASH_COMPLETION = $(DATADIR)/bash-completion/completions/opreport-like
ZSH_COMPLETION = $(DATADIR)/zsh/site-functions/_opreport-like
INSTALLED = $(BINDIR)/opreport-like $(addprefix $(MANDIR)/,$(notdir $(MANUALS))) \
	$(BASH_COMPLETION) $(ZSH_COMPLETION) $(DOCDIR)
# The names of OProfile's tools, each with the man page that describes it.
LINKS = opreport:opreport-like opannotate:opreport-like-annotate \
	oparchive:opreport-like-archive opgprof:opreport-like-links opimport:opreport-like-links \
	operf:opreport-like-links
RELEASE = opreport-like-$(VERSION)

.PHONY: deps deps-cases deps-ci install install-compat uninstall dist deb

deps:
	@src/packaging/install-packages.sh $(BUILD_PACKAGES) $(CHECK_PACKAGES) \
		$(if $(filter check,$(MAKECMDGOALS)),$(TOOLCHAIN_PACKAGES)) \
		$(if $(filter bench,$(MAKECMDGOALS)),$(BENCH_PACKAGES))

deps-cases: deps
	@src/packaging/install-packages.sh $(TOOLCHAIN_PACKAGES) $(CASE_PACKAGES)

deps-ci: deps-cases
	@src/packaging/install-packages.sh $(CI_PACKAGES)

# The commands print the version.
$(filter $(BUILD)/src/cli/%,$(OBJECTS)): Makefile

$(BUILD)/%.1: doc/%.1.scd | $(AFTER_DEPS)
	@mkdir -p $(@D)
	scdoc <$< >$@.new && mv $@.new $@

install: $(PROGRAM) $(MANUALS)
	install -D $(PROGRAM) '$(DESTDIR)$(BINDIR)/opreport-like'
	install -Dm644 -t '$(DESTDIR)$(MANDIR)' $(MANUALS)
	install -Dm644 src/packaging/completion.bash '$(DESTDIR)$(BASH_COMPLETION)'
	install -Dm644 src/packaging/completion.zsh '$(DESTDIR)$(ZSH_COMPLETION)'
	install -Dm644 -t '$(DESTDIR)$(DOCDIR)' doc/*.md

install-compat: install
	src/packaging/links.sh add '$(DESTDIR)$(BINDIR)' '$(DESTDIR)$(DATADIR)' $(LINKS)

uninstall:
	src/packaging/links.sh remove '$(DESTDIR)$(BINDIR)' '$(DESTDIR)$(DATADIR)' $(LINKS)
	rm -rf $(foreach path,$(INSTALLED),'$(DESTDIR)$(path)')

dist:
	@mkdir -p $(BUILD)
	tar -caf $(BUILD)/$(RELEASE).tar.gz --transform='s,^,$(RELEASE)/,' --sort=name \
		--owner=0 --group=0 --exclude=__pycache__ \
		Makefile README.md COPYING src include tests fixtures doc .ci .clang-* .eslintrc.json

deb: $(PROGRAM) $(MANUALS)
	rm -rf $(BUILD)/debian
	$(MAKE) install PREFIX=/usr DESTDIR='$(abspath $(BUILD))/debian/root'
	src/packaging/make-deb.sh $(BUILD) $(VERSION) $(LINKS)
