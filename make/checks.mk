# Tests, lint and benchmarks.
PYTHON ?= /usr/bin/python3

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*.c))
ALL_C := $(call sources_in,pipeline stages tests samples)
ALL_HEADERS := $(shell find pipeline stages tests samples -name '*.h')
SCRIPTS := .ci/run $(shell find make jobs packaging samples tests -name '*.sh')
FUZZERS := $(patsubst tests/fuzz/%.c,$(BUILD)/fuzzers/%,$(wildcard tests/fuzz/*.c))
# The sanitizers of gcc 12 and clang 14 cannot start under the address randomization of new kernels.
sanitize fuzz: WITHOUT_ASLR := $(shell setarch -R true 2>/dev/null && echo setarch -R)
# A file's tests stay in one process, in order, so that its fixtures are built once.
PYTEST = LSAN_OPTIONS=suppressions=$(CURDIR)/tests/leaks.supp:print_suppressions=0 \
	$(WITHOUT_ASLR) $(PYTHON) -m pytest -q -rs -p no:cacheprovider -n $(JOBS) --dist loadfile
SUBMAKE = $(MAKE) --no-print-directory -s -j$(JOBS)

# These have targets of their own.
FUZZ_TESTS := tests/test_fuzz.py
INSTALL_TESTS := tests/runs/test_install.py tests/runs/test_slurm.py
MAIN_TESTS := tests $(addprefix --ignore=,$(FUZZ_TESTS) $(INSTALL_TESTS))
# $(call run_tests,BUILD,FILES)
run_tests = TRACEMILL_BUILD=$(1) $(PYTEST) $(or $(TESTS),$(2))

.PHONY: test test-programs sanitize fuzz fuzzers lint format bench $(ALL_C:%=tidy/%)

# Unit tests may use any part of any stage but its main().
$(BUILD)/obj/libstages.a: $(call objects_of,$(filter-out %/main.c,$(call sources_in,stages)))
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/obj/libstages.a $(PIPELINE)
	@mkdir -p $(@D)
	$(LINK) -lcmocka $(foreach stage,$(STAGES),$(LIBS_$(stage))) $(STREAM_LIBS)

$(BUILD)/bench/plain_opencsd: $(BUILD)/obj/tests/bench/plain_opencsd.o $(BUILD)/obj/libstages.a $(PIPELINE)
	@mkdir -p $(@D)
	$(LINK) $(LIBS_decode) $(STREAM_LIBS)

.SECONDARY:
test-programs: programs $(UNIT_TESTS) $(BUILD)/bench/plain_opencsd

test: all
	@$(SUBMAKE) test-programs
	$(call run_tests,$(BUILD),$(MAIN_TESTS))

# Memory faults and undefined behaviour in every test, and races in those that decode in threads.
SANITIZE := -O1 -g1 -fno-omit-frame-pointer -fno-sanitize-recover=all
THREAD_TESTS := tests/aggregate/test_shards.py tests/symbolize/test_dwarf_formats.py \
	$(patsubst %,tests/decode/test_%.py,ledger kernel kernel_synthesized history)
# Only a stage that starts threads can race. The others would be ten times slower for nothing.
THREADED = $(foreach stage,$(STAGES),\
	$(if $(shell grep -rl 'pthread_create\|parallel_for' stages/$(stage)),bin/tracemill-$(stage)))
sanitize: all
	@$(SUBMAKE) BUILD=$(BUILD)/address CFLAGS='$(SANITIZE) -fsanitize=address,undefined' test-programs
	TRACEMILL_SANITIZED=1 ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=abort_on_error=1 \
		$(call run_tests,$(BUILD)/address,$(MAIN_TESTS))
	@$(SUBMAKE) BUILD=$(BUILD)/thread CFLAGS='$(SANITIZE) -fsanitize=thread' \
		$(addprefix $(BUILD)/thread/,$(THREADED) share/tracemill/templates)
	@cp $(filter-out $(addprefix $(BUILD)/,$(THREADED)),$(PROGRAMS)) $(BUILD)/thread/bin
	TRACEMILL_SANITIZED=1 TRACEMILL_BUILD=$(BUILD)/thread TSAN_OPTIONS=halt_on_error=1:abort_on_error=1 \
		$(PYTEST) $(THREAD_TESTS)

ifneq ($(findstring -fsanitize=address,$(CFLAGS)),)
TREE_MAKERS := $(BUILD)/bin/tracemill-decode $(FUZZERS)
$(TREE_MAKERS): $(call objects_of,tests/opencsd_trees.c)
$(TREE_MAKERS): override LDFLAGS += -Wl,--wrap=ocsd_create_dcd_tree,--wrap=ocsd_destroy_dcd_tree
endif

# A fuzzer may call a stage's main() as STAGE_main().
$(BUILD)/obj/mains/%.o: stages/%/main.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -Dmain=$*_main -Wno-missing-prototypes -MMD -MP -c -o $@ $<

$(BUILD)/obj/libmains.a: $(patsubst %,$(BUILD)/obj/mains/%.o,symbolize aggregate report)
	$(AR) rcs $@ $^

# The C++ runtime lets a leak's stack reach past operator new, to the name that leaks.supp gives.
$(BUILD)/fuzzers/%: $(call objects_of,tests/fuzz/%.c tests/fuzz/support/harness.c) \
		$(BUILD)/obj/libmains.a $(BUILD)/obj/libstages.a $(PIPELINE)
	@mkdir -p $(@D)
	$(LINK) $(PIPELINE) -fsanitize=fuzzer -fsanitize-link-c++-runtime \
		$(foreach stage,$(STAGES),$(LIBS_$(stage))) $(STREAM_LIBS)

$(addprefix $(BUILD)/fuzzers/,symbolize aggregate report): $(call objects_of,tests/fuzz/support/mutator.c)

fuzzers: $(FUZZERS) $(BUILD)/share/tracemill/templates

# A short run from a fixed seed, or FUZZ_SECONDS for each fuzzer.
fuzz: all
	@$(SUBMAKE) BUILD=$(BUILD)/fuzz CC=clang CPPFLAGS=-DSMALL_CACHES \
		CFLAGS='$(SANITIZE) -fsanitize=address,undefined,fuzzer-no-link' fuzzers
	TRACEMILL_BUILD=$(BUILD) $(PYTEST) --dist load $(FUZZ_TESTS) $(TESTS)

bench: all
	@$(MAKE) --no-print-directory -s $(BUILD)/bench/plain_opencsd
	cd tests && $(PYTHON) -m bench $(abspath $(BUILD)) $(BENCH)

$(ALL_C:%=tidy/%): tidy/%:
	@clang-tidy --quiet $* -- $(PROJECT_FLAGS) $(CPPFLAGS) \
		$(if $(filter samples/%,$*),--target=aarch64-linux-gnu -ffreestanding) 2>/dev/null

lint: check-packages
	clang-format --dry-run -Werror $(ALL_C) $(ALL_HEADERS)
	@$(SUBMAKE) BUILD=$(BUILD)/strict CFLAGS='-O2 -g -Werror' test-programs
	@$(MAKE) --no-print-directory -s -k -j$(JOBS) $(ALL_C:%=tidy/%)
	mypy --strict --cache-dir $(BUILD)/mypy tests/synth tests/bench
	$(PYTHON) -m pyflakes tests
	shellcheck $(SCRIPTS)

format:
	@clang-format -i $(ALL_C) $(ALL_HEADERS)
