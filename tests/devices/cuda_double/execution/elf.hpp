// Reads the sections of an ELF image, which both a CUBIN and a host's library are.
#pragma once

#include <elf.h>

#include <cstring>
#include <vector>

namespace hetra::test::cuda {

template <class T>
T read_unaligned(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

inline std::vector<Elf64_Shdr> sections_of(const char* image) {
  const auto header = read_unaligned<Elf64_Ehdr>(image);
  std::vector<Elf64_Shdr> sections(header.e_shnum);
  std::memcpy(sections.data(), image + header.e_shoff, sections.size() * sizeof(Elf64_Shdr));
  return sections;
}

}  // namespace hetra::test::cuda
