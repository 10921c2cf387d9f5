# Where libdwarf and LLVM are. The searches run on each use, so that they see what `make setup` has
# just installed.
PKG_CONFIG ?= pkg-config
LLVM_CONFIG ?= llvm-config

# libdwarf 20210528 has no pkg-config file. Later versions have one, and put their headers in
# various folders; make/include leads from the names that the sources use to those.
dwarf_config = $(shell $(PKG_CONFIG) $(1) libdwarf 2>/dev/null)
dwarf_folder = $(shell for folder in $(patsubst -I%,%,$(call dwarf_config,--cflags-only-I)); do \
	[ -e $$folder/libdwarf.h ] && echo $$folder && break; done)
dwarf_include = $(foreach folder,$(dwarf_folder),-isystem make/include -isystem $(folder))
dwarf_run_path = $(foreach flag,$(call dwarf_config,--libs-only-L),-Xlinker -rpath=$(flag:-L%=%))
DWARF_LIBS = $(or $(call dwarf_config,--libs),-ldwarf) $(dwarf_run_path)

LLVM_INCLUDE = $(addprefix -isystem ,$(shell $(LLVM_CONFIG) --includedir 2>/dev/null))
# Only LLVM's Arm disassemblers, and statically: the shared library takes 12 ms to load.
llvm_config = $(shell $(LLVM_CONFIG) --link-static $(1) aarch64disassembler armdisassembler)
LLVM_LIBS = $(call llvm_config,--ldflags --libs --system-libs)

LIBRARY_INCLUDES = $(dwarf_include) $(LLVM_INCLUDE)
