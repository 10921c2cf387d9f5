# Tests, lint and benchmarks.
PYTHON ?= /usr/bin/python3

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*.c))
ALL_C := $(call sources_in,pipeline stages tests samples)
ALL_HEADERS := $(shell find pipeline stages tests samples -name '*.h')
SCRIPTS := .ci/run $(shell find make samples tests -name '*.sh')

.PHONY: test test-programs lint format bench $(ALL_C:%=tidy/%)

# Unit tests may use any part of any stage but its main().
$(BUILD)/obj/libstages.a: $(call objects_of,$(filter-out %/main.c,$(call sources_in,stages)))
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/obj/libstages.a $(PIPELINE)
	@mkdir -p $(@D)
	$(LINK) -lcmocka $(foreach stage,$(STAGES),$(LIBS_$(stage))) -lxxhash

$(BUILD)/bench/plain_opencsd: $(BUILD)/obj/tests/bench/plain_opencsd.o $(BUILD)/obj/libstages.a $(PIPELINE)
	@mkdir -p $(@D)
	$(LINK) $(LIBS_decode) -lxxhash

.SECONDARY:
test-programs: programs $(UNIT_TESTS) $(BUILD)/bench/plain_opencsd

test: all
	@$(MAKE) --no-print-directory -s -j$(JOBS) test-programs
	TRACEMILL_BUILD=$(BUILD) $(PYTHON) -m pytest -q -rs -p no:cacheprovider tests $(TESTS)

bench: all
	@$(MAKE) --no-print-directory -s $(BUILD)/bench/plain_opencsd
	cd tests && $(PYTHON) -m bench $(abspath $(BUILD)) $(BENCH)

$(ALL_C:%=tidy/%): tidy/%:
	@clang-tidy --quiet $* -- $(PROJECT_FLAGS) $(CPPFLAGS) \
		$(if $(filter samples/%,$*),--target=aarch64-linux-gnu -ffreestanding) 2>/dev/null

lint: check-packages
	clang-format --dry-run -Werror $(ALL_C) $(ALL_HEADERS)
	@$(MAKE) --no-print-directory -s -j$(JOBS) BUILD=$(BUILD)/strict CFLAGS='-O2 -Werror' test-programs
	@$(MAKE) --no-print-directory -s -k -j$(JOBS) $(ALL_C:%=tidy/%)
	mypy --strict --cache-dir $(BUILD)/mypy tests/synth tests/bench
	shellcheck $(SCRIPTS)

format:
	clang-format -i $(ALL_C) $(ALL_HEADERS)
