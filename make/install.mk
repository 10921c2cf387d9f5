# Installing and packaging. Paths reach the scripts through the environment, so that they may hold
# spaces and quotes.
PREFIX ?= /usr/local

.PHONY: install uninstall deb
install uninstall: export INSTALL_PREFIX = $(PREFIX)
install uninstall: export INSTALL_DESTDIR = $(DESTDIR)

install: all
	@packaging/install.sh install $(BUILD)/bin

uninstall:
	@packaging/install.sh uninstall

deb: all
	@packaging/debian/build.sh $(BUILD)/bin $(BUILD) "$$($(LLVM_CONFIG) --libdir)/libLLVMSupport.a" \
		"$$($(CC) -print-file-name=libiberty.a)"
