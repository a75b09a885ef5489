#include "image.hpp"

#include <sstream>

#include "execution/elf.hpp"

namespace hetra::test::cuda {
namespace {

std::optional<Image> with_source_from(std::string_view data, Image image) {
  const auto mark = data.find(source_mark);
  if (mark == std::string_view::npos) return std::nullopt;
  data.remove_prefix(mark + source_mark.size());
  image.source = data.substr(0, data.find('\0'));
  return image;
}

std::optional<Image> read_cubin(const char* bytes) {
  const auto header = read_unaligned<Elf64_Ehdr>(bytes);
  const unsigned shift = header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0;
  const Image image{.architecture = static_cast<int>(header.e_flags >> shift & 0xff)};
  for (const Elf64_Shdr& section : sections_of(bytes)) {
    if (section.sh_type != SHT_PROGBITS) continue;
    if (auto found = with_source_from({bytes + section.sh_offset, section.sh_size}, image))
      return found;
  }
  return std::nullopt;
}

// PTX spells the variable as "NAME[3] = {104, 105};".
std::optional<Image> read_ptx(const std::string& text) {
  constexpr std::string_view directive = ".target sm_";
  const auto target = text.find(directive);
  const auto variable = text.find(std::string(source_variable) + '[');
  if (target == std::string::npos || variable == std::string::npos) return std::nullopt;
  std::istringstream numbers(text.substr(text.find('{', variable) + 1));
  std::string data;
  char separator = ',';
  for (int byte = 0; separator == ',' && numbers >> byte >> separator;)
    data += static_cast<char>(byte);
  return with_source_from(data, {true, std::stoi(text.substr(target + directive.size(), 8))});
}

}  // namespace

std::optional<Image> read_image(const char* bytes) {
  return std::strncmp(bytes, ELFMAG, SELFMAG) == 0 ? read_cubin(bytes) : read_ptx(bytes);
}

}  // namespace hetra::test::cuda
