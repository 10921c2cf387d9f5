# The Debian and Ubuntu packages that the project needs. A|B is the first of those that exists.

# PACKAGE:HEADER, so that a failed build can name what is missing.
LIBRARIES := libc6-dev:stdio.h libopencsd-dev:opencsd/c_api/opencsd_c_api.h \
	libdwarf-dev:libdwarf/libdwarf.h libcjson-dev:cjson/cJSON.h libelf-dev:gelf.h \
	libzstd-dev:zstd.h libarchive-dev:archive.h libxxhash-dev:xxhash.h \
	libiberty-dev:libiberty/demangle.h llvm-dev:llvm-c/Disassembler.h zlib1g-dev:zlib.h \
	libdeflate-dev:libdeflate.h libdebuginfod-dev:elfutils/debuginfod.h
LIBRARY_PACKAGES := $(foreach pair,$(LIBRARIES),$(firstword $(subst :, ,$(pair))))
BUILD_PACKAGES := gcc g++ pkg-config gnuplot-nox $(LIBRARY_PACKAGES)
DEB_PACKAGES := dpkg-dev
CHECK_PACKAGES := libcmocka-dev python3 python3-pytest python3-pytest-xdist python3-pyflakes \
	qemu-user gcc-aarch64-linux-gnu g++-aarch64-linux-gnu libc6-dev-arm64-cross \
	binutils-arm-linux-gnueabihf libopencsd-bin lld dwz lcov tcc bzip2 zstd git clang llvm 'libclang-rt-dev|clang' \
	clang-format clang-tidy mypy shellcheck man-db bash-completion $(DEB_PACKAGES)
# Ubuntu lacks some of these; the tests that need them skip. Plain `bolt` is a Thunderbolt daemon.
# Go brings the reader of pprof, and a newer LLVM an llvm-profgen that reads AArch64.
OPTIONAL_PACKAGES := linux-perf chromium firefox-esr autofdo diff-cover lintian golang-go cmake strace \
	'llvm-19|llvm-20|llvm-21|llvm-22' \
	'bolt-19|bolt-20|bolt-21|bolt-22|bolt-18|bolt-16|bolt-15' munge slurmctld slurmd slurm-client

# `make setup report` leaves out what only tests, lint and benchmarks need.
BUILDING_GOALS := all report install deb
ONLY_BUILDING := $(and $(filter $(BUILDING_GOALS),$(MAKECMDGOALS)),\
	$(if $(filter-out setup clean $(BUILDING_GOALS),$(MAKECMDGOALS)),,yes))

.PHONY: setup check-packages
setup:
	@make/install-packages.sh $(BUILD_PACKAGES) $(if $(filter deb,$(MAKECMDGOALS)),$(DEB_PACKAGES)) \
		$(if $(ONLY_BUILDING),,$(CHECK_PACKAGES) --optional $(OPTIONAL_PACKAGES))

check-packages: $(filter setup,$(MAKECMDGOALS))
	@make/check-packages.sh '$(CC) $(CPPFLAGS) $(LIBRARY_INCLUDES)' '$(LLVM_CONFIG)' $(LIBRARIES)
