# Installation and Slurm; and the quick tests with another compiler, another libdwarf or on arm64.
QUICK_TESTS := tests/test_unit.py tests/aggregate/test_coverage.py \
	$(patsubst %,tests/decode/test_%.py,ledger flow_properties spe_decode) \
	-k 'not (opencsd or random_options or only_real_loss)'
DWARF_TESTS := tests/symbolize/test_symbolize.py tests/aggregate/test_coverage.py

STRICT_BUILD = CFLAGS='-O2 -Werror' test-programs

.PHONY: test-platforms test-install test-clang test-libdwarf arm64 test-arm64

test-platforms: test-install test-clang test-arm64

test-install: all
	$(call run_tests,$(BUILD),$(INSTALL_TESTS))

test-clang: check-packages
	+@$(SUBMAKE) $(STRICT_BUILD) BUILD=$(BUILD)/clang CC=clang
	$(call run_tests,$(BUILD)/clang,$(QUICK_TESTS))

test-libdwarf: export PKG_CONFIG_PATH = $(abspath $(LIBDWARF))/lib/pkgconfig
test-libdwarf: check-packages
	@[ -n '$(LIBDWARF)' ] && [ -e "$$PKG_CONFIG_PATH/libdwarf.pc" ] || \
		{ echo 'Set LIBDWARF to a prefix that holds lib/pkgconfig/libdwarf.pc.' >&2; exit 1; }
	@$(PKG_CONFIG) --print-provides libdwarf
	+@$(SUBMAKE) $(STRICT_BUILD) BUILD=$(BUILD)/libdwarf
	$(call run_tests,$(BUILD)/libdwarf,$(DWARF_TESTS))

ARM64 := $(BUILD)/arm64
SYSROOT := $(abspath $(ARM64))/sysroot
SYSROOT_LIBS := $(SYSROOT)/usr/lib/aarch64-linux-gnu
# The sysroot gets this machine's version of LLVM, so that llvm-config can speak for both.
llvm_major = $(firstword $(subst ., ,$(shell $(LLVM_CONFIG) --version)))
sysroot_llvm = $(SYSROOT)/usr/lib/llvm-$(llvm_major)

$(SYSROOT)/complete: make/arm64-sysroot.sh make/packages.mk | check-packages
	@make/arm64-sysroot.sh $(SYSROOT) llvm-$(llvm_major)-dev \
		$(filter-out llvm-dev,$(LIBRARY_PACKAGES)) libncurses-dev libcmocka-dev
	@touch $@

arm64: $(SYSROOT)/complete
	+@$(SUBMAKE) $(STRICT_BUILD) BUILD=$(ARM64) PKG_CONFIG=false AR=aarch64-linux-gnu-ar \
		CC='aarch64-linux-gnu-gcc --sysroot=$(SYSROOT)' \
		LDFLAGS='-L$(SYSROOT_LIBS) -Wl,-rpath-link,$(SYSROOT_LIBS)' \
		LLVM_INCLUDE='-isystem $(sysroot_llvm)/include' \
		LLVM_LIBS='-L$(sysroot_llvm)/lib $(call llvm_config,--libs) -lz -lzstd -ltinfo'

test-arm64: arm64
	@make/arm64-wrappers.sh $(ARM64) $(SYSROOT) $(ARM64)/emulated
	$(call run_tests,$(ARM64)/emulated,$(QUICK_TESTS))
