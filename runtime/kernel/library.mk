# libtextcnn, and the SQLite extension on top of it. The project's Makefile includes this.
DIST ?= dist
OBJECT_FOLDER ?= build/library
CFLAGS ?= -O3
OBJCOPY ?= objcopy
VERSION := $(shell sed -n 's/^__version__ = "\(.*\)"/\1/p' runtime/textcnn/__init__.py)
# The kernel says itself where a multiplication and an addition are fused.
KERNEL_FLAGS := -std=c11 -ffp-contract=off -fPIC -fvisibility=hidden
KERNEL_SOURCES := $(wildcard $(addprefix runtime/kernel/,*.c file/*.c library/*.c sets/*.c))
KERNEL_HEADERS := $(wildcard runtime/kernel/*.h runtime/kernel/*/*.h)
KERNEL_OBJECTS := $(KERNEL_SOURCES:runtime/kernel/%.c=$(OBJECT_FOLDER)/%.o)
ON_MACOS := $(filter Darwin,$(shell uname))
# SQLite's .load adds this to the name that it is given.
SQLITE_EXTENSION := $(DIST)/lib/textcnn_sqlite.$(if $(ON_MACOS),dylib,so)
comma := ,
SHARED_NAME := -Wl,$(if $(ON_MACOS),-install_name$(comma)@rpath/,-soname$(comma))libtextcnn.so

.PHONY: library
library: $(addprefix $(DIST)/,include/textcnn.h lib/libtextcnn.a lib/libtextcnn.so lib/pkgconfig/textcnn.pc)
	@if $(CC) $(CFLAGS) -E -include sqlite3ext.h -x c /dev/null >/dev/null 2>&1; \
	then $(MAKE) --no-print-directory $(SQLITE_EXTENSION); \
	else echo "Left out the SQLite extension, which needs sqlite3ext.h (libsqlite3-dev)."; fi

$(OBJECT_FOLDER)/%.o: runtime/kernel/%.c $(KERNEL_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(KERNEL_FLAGS) -DTEXTCNN_BUILDING_LIBRARY $(CFLAGS) -c $< -o $@

$(DIST)/include/textcnn.h: runtime/kernel/textcnn.h
	@mkdir -p $(@D)
	cp $< $@

$(DIST)/lib/libtextcnn.so: $(KERNEL_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -shared $(SHARED_NAME) $(LDFLAGS) $^ -lm -o $@

# One object, so that the kernel's own names stay out of the program. macOS's linker hides them.
$(DIST)/lib/libtextcnn.a: $(KERNEL_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -r -nostdlib $^ -o $(OBJECT_FOLDER)/textcnn.o
	$(if $(ON_MACOS),,$(OBJCOPY) --localize-hidden $(OBJECT_FOLDER)/textcnn.o)
	$(AR) rcs $@ $(OBJECT_FOLDER)/textcnn.o

$(DIST)/lib/pkgconfig/textcnn.pc: runtime/kernel/textcnn.pc.in runtime/textcnn/__init__.py
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

$(SQLITE_EXTENSION): runtime/sqlite/extension.c $(DIST)/lib/libtextcnn.a
	$(CC) $(KERNEL_FLAGS) -Iruntime/kernel $(CFLAGS) -shared $(LDFLAGS) $^ -lm -o $@ \
		$(if $(ON_MACOS),,-Wl$(comma)--exclude-libs$(comma)ALL)
