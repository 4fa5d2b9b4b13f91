# libgsum. Tools and tests link $(CORE), which also has the functions that libgsum.so hides, and
# the database's writers.

scripts_in = $(sort $(shell find $(1) -name '*.lua' -o -name '*.in'))
TEMPLATES := $(call scripts_in,templates)
RUNTIME_OBJECTS = $(call objects,$(wildcard base/*.c runtime/*/*.c)) $(DB_OBJECTS) $(BUILD)/obj/templates.o
CORE = $(BUILD)/obj/core.a $(BUILD)/obj/lua.a
CORE_LIBS = $(SQLITE_STATIC) -ldl -lm -pthread
LIBGSUM = $(BUILD)/lib/libgsum.so

all: $(LIBGSUM)

# $(call embed,TABLE,FOLDERS): compiles the Lua and the templates below the folders into a table.
embed = mkdir -p $(@D) && runtime/codegen/embed $(1) $(2) >$(@:.o=.c) && \
    $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -c $(@:.o=.c) -o $@

$(BUILD)/obj/templates.o: runtime/codegen/embed $(TEMPLATES)
	$(call embed,library_scripts,templates/engine templates/kernels)

# Lua is linked in and hidden, so that it cannot collide with another Lua in the host program.
# Only its references to the standard streams keep the distributions' archive out of a shared
# library. The sandbox never uses them, so they are renamed to variables in script.c.
$(BUILD)/obj/lua.a: $(LUA_ARCHIVE)
	@mkdir -p $(@D)
	objcopy $(foreach s,stdin stdout stderr,--redefine-sym $s=script_no_$s) $< $@

$(BUILD)/obj/core.a: $(RUNTIME_OBJECTS) $(DB_WRITERS)
	rm -f $@
	$(AR) rcs $@ $^

# nodelete: the driver may call back into the library when it destroys a graph.
$(LIBGSUM).0: $(RUNTIME_OBJECTS) $(BUILD)/obj/lua.a runtime/exports.map
	@mkdir -p $(@D)
	$(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-soname,$(@F),-z,nodelete,-z,defs \
	    -Wl,--version-script=runtime/exports.map $(filter %.o %.a,$^) $(CORE_LIBS) -o $@

$(LIBGSUM): $(LIBGSUM).0
	ln -sf $(<F) $@
