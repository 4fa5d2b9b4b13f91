# gsum-tune.

SEARCH_OBJECTS = $(call objects,$(addprefix tuner/search/,configs digest scripts))
TUNER_OBJECTS = $(sort $(call objects,$(wildcard tuner/*/*.c)) $(SEARCH_OBJECTS))

all: $(BUILD)/bin/gsum-tune

$(BUILD)/obj/tuner/search/scripts.o: runtime/codegen/embed $(call scripts_in,tuner/search)
	$(call embed,search_scripts,tuner/search)

$(BUILD)/bin/gsum-tune: $(TUNER_OBJECTS) $(CLI_OBJECTS) $(CORE)
	@mkdir -p $(@D)
	$(call say,LINK,$@)
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) $(CORE) $(CORE_LIBS) -o $@
