#include "support/lazy_library.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdio>
#include <cstdlib>
#include <span>

namespace lockstep {
namespace {

template <typename T>
T* at_address(Elf64_Addr address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): the loader's tables hold addresses.
}

// One loaded object's calls to other objects. Each goes through a slot, which its relocation names.
struct Calls {
  std::span<const Elf64_Rela> relocations;
  const Elf64_Sym* symbols = nullptr;
  const char* names = nullptr;
};

// None for an object that was linked to be bound at the start, whose slots may be read-only.
Calls calls_of(Elf64_Addr base, const Elf64_Dyn* entry) {
  Calls calls;
  const Elf64_Rela* first = nullptr;
  size_t bytes = 0;
  for (; entry->d_tag != DT_NULL; ++entry) {
    const Elf64_Xword value = entry->d_un.d_val;
    // Whether the loader has added the base already depends on the loader.
    const Elf64_Addr address = value < base ? base + value : value;
    if (entry->d_tag == DT_JMPREL) first = at_address<const Elf64_Rela>(address);
    if (entry->d_tag == DT_PLTRELSZ) bytes = value;
    if (entry->d_tag == DT_SYMTAB) calls.symbols = at_address<const Elf64_Sym>(address);
    if (entry->d_tag == DT_STRTAB) calls.names = at_address<const char>(address);
    if (entry->d_tag == DT_BIND_NOW || (entry->d_tag == DT_FLAGS && (value & DF_BIND_NOW) != 0) ||
        (entry->d_tag == DT_FLAGS_1 && (value & DF_1_NOW) != 0))
      return {};
  }
  if (first != nullptr) calls.relocations = {first, bytes / sizeof(Elf64_Rela)};
  return calls;
}

// Under LD_BIND_NOW the loader has bound every call before the library was there, and the weak ones to null. It does
// not look at them again, so this does for those that `library` defines.
int bind_null_calls(dl_phdr_info* object, size_t /*size*/, void* library) {
  for (const Elf64_Phdr& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    const Calls calls = calls_of(object->dlpi_addr, at_address<const Elf64_Dyn>(object->dlpi_addr + segment.p_vaddr));
    for (const Elf64_Rela& call : calls.relocations) {
      const Elf64_Sym& symbol = calls.symbols[ELF64_R_SYM(call.r_info)];
      void*& slot = *at_address<void*>(object->dlpi_addr + call.r_offset);
      if (slot == nullptr && ELF64_ST_BIND(symbol.st_info) == STB_WEAK)
        slot = dlsym(library, calls.names + symbol.st_name);
    }
  }
  return 0;
}

}  // namespace

void load_library(const char* name) {
  constexpr int kExitBadInput = 2;
  void* library = dlopen(name, RTLD_LAZY | RTLD_GLOBAL);
  if (library == nullptr) {
    std::fprintf(stderr, "lockstep: cannot load %s: %s\n", name, dlerror());
    std::_Exit(kExitBadInput);
  }
  if (std::getenv("LD_BIND_NOW") != nullptr) dl_iterate_phdr(bind_null_calls, library);
}

}  // namespace lockstep
