# Dependencies, installation and packages. Included by the Makefile.
BUILD_PACKAGES = gcc make libc6-dev pkg-config libelf-dev libdw-dev binutils-dev libiberty-dev \
	libpopt-dev libglib2.0-dev libxxhash-dev libarchive-dev libzstd-dev zlib1g-dev \
	libjansson-dev libprotobuf-c-dev protobuf-c-compiler scdoc
CHECK_PACKAGES = python3 zstd time linux-perf libdebuginfod1 binutils-aarch64-linux-gnu
CI_PACKAGES = clang clang-format clang-tidy libclang-rt-dev flake8 eslint node-typescript \
	shellcheck valgrind graphviz libxml2-utils golang-go chromium chromium-driver \
	python3-selenium parallel dpkg-dev git zsh bash-completion xz-utils

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANUAL = $(BUILD)/opreport-like.1
DOCDIR = $(DATADIR)/doc/opreport-like
INSTALLED = $(BINDIR)/opreport-like $(DATADIR)/man/man1/opreport-like.1 \
	$(DATADIR)/bash-completion/completions/opreport-like $(DATADIR)/zsh/site-functions/_opreport-like
RELEASE = opreport-like-$(VERSION)

.PHONY: deps deps-ci install install-compat uninstall dist deb

deps:
	@src/packaging/install-packages.sh $(BUILD_PACKAGES) $(CHECK_PACKAGES)

deps-ci: deps
	@src/packaging/install-packages.sh $(CI_PACKAGES)

$(MANUAL): doc/opreport-like.1.scd | $(AFTER_DEPS)
	@mkdir -p $(@D)
	scdoc <$< >$@.new && mv $@.new $@

install: $(PROGRAM) $(MANUAL)
	install -D $(PROGRAM) '$(DESTDIR)$(word 1,$(INSTALLED))'
	install -Dm644 $(MANUAL) '$(DESTDIR)$(word 2,$(INSTALLED))'
	install -Dm644 src/packaging/completion.bash '$(DESTDIR)$(word 3,$(INSTALLED))'
	install -Dm644 src/packaging/completion.zsh '$(DESTDIR)$(word 4,$(INSTALLED))'
	install -Dm644 -t '$(DESTDIR)$(DOCDIR)' doc/*.md

# Never in place of the real opreport.
install-compat: install
	[ "$$(readlink '$(DESTDIR)$(BINDIR)/opreport')" = opreport-like ] || \
		ln -s opreport-like '$(DESTDIR)$(BINDIR)/opreport'

uninstall:
	rm -rf $(foreach path,$(INSTALLED) $(DOCDIR),'$(DESTDIR)$(path)')
	[ "$$(readlink '$(DESTDIR)$(BINDIR)/opreport')" != opreport-like ] || \
		rm '$(DESTDIR)$(BINDIR)/opreport'

dist:
	@mkdir -p $(BUILD)
	tar -caf $(BUILD)/$(RELEASE).tar.gz --transform='s,^,$(RELEASE)/,' --sort=name \
		--owner=0 --group=0 --exclude=__pycache__ \
		Makefile README.md COPYING src include tests fixtures doc .ci .clang-* .eslintrc.json

deb: $(PROGRAM) $(MANUAL)
	rm -rf $(BUILD)/debian
	$(MAKE) install PREFIX=/usr DESTDIR='$(abspath $(BUILD))/debian/root'
	src/packaging/make-deb.sh $(BUILD) $(VERSION)
