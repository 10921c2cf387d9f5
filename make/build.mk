# How the programs are compiled. Each library is linked only into the stages that need it.
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wundef -Wvla -Wno-missing-field-initializers
PROJECT_FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -pthread $(WARNINGS)
PROJECT_FLAGS += $(LIBRARY_INCLUDES)

STAGES := extract decode symbolize aggregate report
PROGRAMS := $(BUILD)/bin/tracemill $(STAGES:%=$(BUILD)/bin/tracemill-%)

sources_in = $(sort $(shell find $(1) -name '*.c'))
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

DRIVER_SOURCES := $(call sources_in,pipeline/driver)
PIPELINE_SOURCES := $(filter-out $(DRIVER_SOURCES),$(call sources_in,pipeline))
PIPELINE := $(BUILD)/obj/libpipeline.a

STREAM_LIBS := -lzstd -lxxhash -lm
IMAGE_LIBS := -lelf -lz -ldeflate -lzstd -larchive -ldl
LIBS_extract := $(IMAGE_LIBS)
LIBS_decode := $(IMAGE_LIBS) -lopencsd_c_api -lopencsd
LIBS_symbolize = $(IMAGE_LIBS) $(DWARF_LIBS) -liberty
LIBS_aggregate := -liberty
LIBS_report = -lcjson -Wl,--as-needed,--gc-sections -larchive -lz $(LLVM_LIBS) -lstdc++
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $(filter %.o %.a,$^)

.PHONY: programs
programs: $(PROGRAMS) $(BUILD)/share/tracemill/templates

$(BUILD)/obj/%.o: %.c make/build.mk
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Packing its three addresses into vectors only slows the hot loop down.
$(BUILD)/obj/stages/decode/etm/fast/fast_runs.o: PROJECT_FLAGS += -fno-tree-slp-vectorize

$(PIPELINE): $(call objects_of,$(PIPELINE_SOURCES))
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/bin/tracemill: $(call objects_of,$(DRIVER_SOURCES)) $(PIPELINE)
	@mkdir -p $(@D)
	$(LINK) -lcjson $(STREAM_LIBS)

define stage_rule
$(BUILD)/bin/tracemill-$(1): $(call objects_of,$(call sources_in,stages/$(1))) $(PIPELINE)
	@mkdir -p $$(@D)
	$$(LINK) $$(LIBS_$(1)) $(STREAM_LIBS)
endef
$(foreach stage,$(STAGES),$(eval $(call stage_rule,$(stage))))

# The programs find the templates beside their own folder, here as when installed.
$(BUILD)/share/tracemill/templates:
	@mkdir -p $(@D)
	ln -sfnr report_templates $@

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
