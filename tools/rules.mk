# gsum-db and gsum-gen.

TOOLS = $(BUILD)/bin/gsum-db $(BUILD)/bin/gsum-gen
EXPORT_OBJECTS = $(BUILD)/obj/tools/gsum-gen/export.o $(BUILD)/obj/tools/gsum-gen/scripts.o

all: $(TOOLS)

$(BUILD)/bin/gsum-db: $(call objects,$(wildcard tools/gsum-db/*.c))
$(BUILD)/bin/gsum-gen: $(call objects,$(wildcard tools/gsum-gen/*.c) tuner/run/workload.c tuner/survey/draw.c) $(EXPORT_OBJECTS)
$(BUILD)/obj/tools/gsum-db/report.o: tools/gsum-db/report.css

$(BUILD)/obj/tools/gsum-gen/scripts.o: runtime/codegen/embed $(call scripts_in,tools/gsum-gen/templates tuner/search)
	$(call embed,export_scripts,tools/gsum-gen/templates tuner/search)

$(TOOLS): $(SEARCH_OBJECTS) $(CLI_OBJECTS) $(CORE)
	@mkdir -p $(@D)
	$(call say,LINK,$@)
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(CORE) $(CORE_LIBS) -o $@
