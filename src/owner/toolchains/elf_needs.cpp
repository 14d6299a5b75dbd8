#include "owner/toolchains/elf_needs.h"

#include <fcntl.h>
#include <gelf.h>

#include <memory>

#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::owner::toolchains {
namespace {

constexpr int kMaxDynamicEntries = 1024;

std::string with_origin(const std::string& directory, const std::string& origin) {
  for (const std::string_view name : {"$ORIGIN", "${ORIGIN}"}) {
    if (directory.starts_with(name)) return origin + directory.substr(name.size());
  }
  return directory;
}

void read_dynamic_section(Elf* elf, Elf_Scn* section, std::size_t strings,
                          const std::string& origin, ElfNeeds& needs) {
  Elf_Data* data = ::elf_getdata(section, nullptr);
  GElf_Dyn entry{};
  for (int index = 0; index < kMaxDynamicEntries && ::gelf_getdyn(data, index, &entry) != nullptr;
       ++index) {
    if (entry.d_tag != DT_NEEDED && entry.d_tag != DT_RUNPATH && entry.d_tag != DT_RPATH) continue;
    const char* text = ::elf_strptr(elf, strings, entry.d_un.d_val);
    if (text == nullptr) continue;
    if (entry.d_tag == DT_NEEDED) {
      needs.libraries.emplace_back(text);
      continue;
    }
    for (const std::string& directory : split(text, ':'))
      needs.directories.push_back(with_origin(directory, origin));
  }
}

}  // namespace

ElfNeeds read_elf_needs(const std::string& path) {
  ::elf_version(EV_CURRENT);
  const Fd file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
  const std::unique_ptr<Elf, decltype(&::elf_end)> elf(
      ::elf_begin(file.get(), ELF_C_READ_MMAP, nullptr), ::elf_end);
  ElfNeeds needs;
  GElf_Phdr segment{};
  for (int index = 0; ::gelf_getphdr(elf.get(), index, &segment) != nullptr; ++index) {
    if (segment.p_type != PT_INTERP) continue;
    const Elf_Data* name = ::elf_getdata_rawchunk(elf.get(), static_cast<off_t>(segment.p_offset),
                                                  segment.p_filesz, ELF_T_BYTE);
    if (name != nullptr && name->d_size > 0)
      needs.interpreter.assign(static_cast<const char*>(name->d_buf), name->d_size - 1);
  }
  for (Elf_Scn* section = nullptr; (section = ::elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    if (::gelf_getshdr(section, &header) != nullptr && header.sh_type == SHT_DYNAMIC)
      read_dynamic_section(elf.get(), section, header.sh_link, parent_path(path), needs);
  }
  return needs;
}

}  // namespace agentuser::owner::toolchains
