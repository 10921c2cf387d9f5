# A report stage for tests/report/test_variant.py: it has more rows in the table of metrics, and its topics
# are in the opposite order.
VARIANT := $(BUILD)/variant
VARIANT_OBJECTS := $(VARIANT)/metrics.o $(VARIANT)/topics.o
UNVARIED_OBJECTS := $(filter-out %/topics/topics.o,$(call objects_of,$(call sources_in,stages/report)))

$(VARIANT)/metrics.c: pipeline/analysis/metrics.c tests/variant_metrics.txt
	@mkdir -p $(@D)
	sed '/^    {NULL},/e cat tests/variant_metrics.txt' $< >$@

$(VARIANT)/topics.c: stages/report/topics/topics.c
	@mkdir -p $(@D)
	sed "s/{TOPICS(LIST_TOPIC)/{$$(grep -o 'T([a-z_]*)' $< | tac | sed 's/^T/LIST_TOPIC/' | xargs)/" $< >$@

$(VARIANT_OBJECTS): %.o: %.c $(UNVARIED_OBJECTS) $(PIPELINE)
	$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(VARIANT)/bin/tracemill-report: $(VARIANT_OBJECTS) $(UNVARIED_OBJECTS) $(PIPELINE)
	@mkdir -p $(@D)
	ln -sfnr $(BUILD)/share $(VARIANT)/share
	$(LINK) $(LIBS_report) $(STREAM_LIBS)

test-programs: $(VARIANT)/bin/tracemill-report
