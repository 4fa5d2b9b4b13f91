# The database code, and the shipped tunings: db/tunings/*.json, imported and then embedded.

DB_OBJECTS = $(call objects,$(wildcard db/*.c))
DB_WRITERS = $(call objects,$(filter-out %/make-shipped.c,$(wildcard db/write/*.c)))
SHIPPED_EXPORTS := $(sort $(wildcard db/tunings/*.json))

$(BUILD)/obj/db/schema.o: $(wildcard db/*.sql)

$(BUILD)/obj/db/make-shipped: $(call objects,base/error.c base/paths.c \
    $(addprefix db/,connection schema statement $(addprefix write/,make-shipped document import rows textfile)))
	$(call say,LINK,$@)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(CORE_LIBS) -o $@

# The folder is a prerequisite so that removing an export counts as a change.
$(BUILD)/obj/db/shipped.db: $(BUILD)/obj/db/make-shipped $(wildcard db/tunings) $(SHIPPED_EXPORTS)
	$(call say,DB,$@)
	rm -f $@
	$< $@ $(SHIPPED_EXPORTS)

EMBEDS_SHIPPED = $(BUILD)/obj/db/shipped.o $(BUILD)/lint/db/shipped.c.tidy
$(EMBEDS_SHIPPED): $(BUILD)/obj/db/shipped.db
$(EMBEDS_SHIPPED): private ALL_CFLAGS += -Wa,-I$(BUILD)/obj/db
