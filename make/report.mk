# `make report DATA=perf.data`. Values reach the script through the environment, never through a
# command line, so that paths may hold spaces and quotes.
REPORT_VARIABLES := DATA OUT SYMFS ARCHIVE VMLINUX SOURCE_MAP BASELINE HISTORY GATES FLAGS

# Only make's command line counts: names such as DATA and FLAGS are common in a job's environment.
$(foreach name,$(REPORT_VARIABLES),$(eval report: export REPORT_$(name) := \
	$(if $(filter command line,$(origin $(name))),$$(value $(name)))))

.PHONY: report
report: all
	@make/report.sh $(BUILD)/bin/tracemill
