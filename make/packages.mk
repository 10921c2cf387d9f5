# The Debian and Ubuntu packages that the project needs.

# PACKAGE:HEADER, so that a failed build can name what is missing.
LIBRARIES := libopencsd-dev:opencsd/c_api/opencsd_c_api.h libdwarf-dev:libdwarf/libdwarf.h \
	libcjson-dev:cjson/cJSON.h libelf-dev:gelf.h libzstd-dev:zstd.h libarchive-dev:archive.h \
	libxxhash-dev:xxhash.h libiberty-dev:libiberty/demangle.h llvm-dev:llvm-c/Disassembler.h \
	zlib1g-dev:zlib.h
BUILD_PACKAGES := gcc g++ libc6-dev gnuplot-nox $(foreach pair,$(LIBRARIES),$(firstword $(subst :, ,$(pair))))
CHECK_PACKAGES := libcmocka-dev python3 python3-pytest qemu-user gcc-aarch64-linux-gnu \
	g++-aarch64-linux-gnu libc6-dev-arm64-cross lld lcov bzip2 clang-format clang-tidy mypy shellcheck
# Debian has these under these names; on Ubuntu the tests that need them skip.
OPTIONAL_PACKAGES := linux-perf

# `make setup report` leaves out what only tests, lint and benchmarks need.
ONLY_BUILDING := $(and $(filter all report install,$(MAKECMDGOALS)),\
	$(if $(filter test lint bench,$(MAKECMDGOALS)),,yes))

.PHONY: setup check-packages
setup:
	@make/install-packages.sh $(BUILD_PACKAGES) \
		$(if $(ONLY_BUILDING),,$(CHECK_PACKAGES) --optional $(OPTIONAL_PACKAGES))

check-packages: $(filter setup,$(MAKECMDGOALS))
	@make/check-packages.sh '$(CC) $(CPPFLAGS) $(LLVM_INCLUDE)' $(LIBRARIES)
