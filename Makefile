# `make help` lists the targets.
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

BUILD ?= build
CFLAGS ?= -O2 -g
JOBS := $(shell nproc)

include make/libraries.mk
include make/build.mk
include make/packages.mk
include make/report.mk
include make/checks.mk
include make/variant.mk
include make/install.mk
include make/portability.mk

.PHONY: all clean help

# The build runs in a second make so that it is parallel, while `make setup test` stays in order.
all: check-packages
	@$(MAKE) --no-print-directory -s $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS)) programs

clean:
	rm -rf $(BUILD)

help:
	@echo 'make setup     install the Debian or Ubuntu packages'
	@echo 'make           build the programs in $(BUILD)/bin'
	@echo 'make report    report on DATA=perf.data (default: the bundled sample); see docs/usage.md'
	@echo 'make test      run the tests'
	@echo 'make lint      check format, static analysis, warnings and types'
	@echo 'make sanitize  run the tests under the address, undefined-behaviour and thread sanitizers'
	@echo 'make fuzz      run the fuzzers briefly, or for FUZZ_SECONDS each'
	@echo 'make format    format the C code'
	@echo 'make bench     measure speed beside the peer tools'
	@echo 'make install   install under PREFIX=$(PREFIX), staged in DESTDIR if set'
	@echo 'make uninstall remove what make install put there'
	@echo 'make deb       build a Debian package in $(BUILD)'
	@echo 'make test-platforms'
	@echo '               test-install (installation and Slurm), test-clang and test-arm64'
	@echo 'make test-clang, test-arm64, test-libdwarf LIBDWARF=PREFIX'
	@echo '               build another way with warnings as errors, and run the quick tests'
