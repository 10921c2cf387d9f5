# A report stage for tests/report/test_variant.py: it has more rows in the table of metrics, and its topics
# are in the opposite order.
VARIANT := $(BUILD)/variant
VARIANT_OBJECTS := $(VARIANT)/metrics.o $(VARIANT)/topics.o

$(VARIANT)/metrics.c: pipeline/analysis/metrics.c tests/variant_metrics.txt
	@mkdir -p $(@D)
	sed '/^    {NULL},/e cat tests/variant_metrics.txt' $< >$@

$(VARIANT)/topics.c: stages/report/topics/topics.c
	@mkdir -p $(@D)
	sed "s/{TOPICS(LIST_TOPIC)/{$$(grep -o 'T([a-z_]*)' $< | tac | sed 's/^T/LIST_TOPIC/' | xargs)/" $< >$@

$(VARIANT_OBJECTS): %.o: %.c $(PIPELINE) $(BUILD)/obj/libstages.a
	$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(VARIANT)/bin/tracemill-report: $(VARIANT_OBJECTS) $(BUILD)/obj/stages/report/main.o $(BUILD)/obj/libstages.a $(PIPELINE)
	@mkdir -p $(@D)
	ln -sfnr $(BUILD)/share $(VARIANT)/share
	$(LINK) $(LIBS_report) $(STREAM_LIBS)

test-programs: $(VARIANT)/bin/tracemill-report
