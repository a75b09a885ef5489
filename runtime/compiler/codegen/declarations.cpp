// The helpers for structs, tables and random numbers.
#include <algorithm>

#include "helpers.hpp"

namespace hetra::codegen {
namespace {

// Each counts as a constant argument, of which OpenCL promises no more.
constexpr std::size_t most_opencl_tables = 8;

constexpr std::string_view philox = R"({0}{1} philox({1} seed, {1} index, {1} draw, int is_high) {{
  {2} w0 = ({2})index, w1 = ({2})(index >> 32), w2 = ({2})draw, w3 = ({2})(draw >> 32);
  for ({2} round = 0; round < 10; ++round) {{
    const {1} first = ({1})0xD2511F53U * w0, second = ({1})0xCD9E8D57U * w2;
    w0 = ({2})(second >> 32) ^ w1 ^ (({2})seed + round * 0x9E3779B9U);
    w1 = ({2})second;
    w2 = ({2})(first >> 32) ^ w3 ^ (({2})(seed >> 32) + round * 0xBB67AE85U);
    w3 = ({2})first;
  }}
  return is_high ? w2 | ({1})w3 << 32 : w0 | ({1})w1 << 32;
}}
)";

template <class T>
std::size_t place_in(std::vector<T>& known, const T& item) {
  const auto place = static_cast<std::size_t>(std::ranges::find(known, item) - known.begin());
  if (place == known.size()) known.push_back(item);
  return place;
}

}  // namespace

std::string Helpers::random(bool is_high, const std::string& seed, const std::string& index,
                            const std::string& draw) {
  definitions_["philox"] = fmt::format(philox, spelling_.helper(), spelling_.type(ir::Type::u64),
                                       spelling_.type(ir::Type::u32));
  return fmt::format("philox({}, {}, {}, {:d})", seed, index, draw, is_high);
}

std::optional<std::string> Helpers::table(ir::Type type, const std::string& values) {
  const std::size_t number = place_in(tables_, std::string(short_name(type)) + values);
  if (!spelling_.is_cuda() && number >= most_opencl_tables) return std::nullopt;
  std::string name = fmt::format("table{}", number);
  // CUDA's constant memory would serve the different indices of a warp one after another.
  definitions_[name] =
      fmt::format("{} {} {}[] = {{{}}};\n", spelling_.is_cuda() ? "__device__ const" : "__constant",
                  spelling_.stored_type(type), name, values);
  return name;
}

// All padding is written out. So if the device's compiler finds the host's size, it has added none,
// and every member is where the host has it. Otherwise the kernel does not compile.
std::string Helpers::struct_type(const ir::Parameter& view) {
  const ir::Layout& layout = *view.layout;
  std::string name = fmt::format("Struct{}", place_in(structs_, view.layout));
  Text text;
  text.open("struct {} {}",
            fmt::format(
                fmt::runtime(spelling_.is_cuda() ? "alignas({})" : "__attribute__((aligned({})))"),
                std::min(layout.alignment, 16)),
            name);
  int end = 0;
  const auto pad_to = [&](int offset) {
    if (offset > end)
      text.line("{} padding{}[{}];", spelling_.type(ir::Type::u8), end, offset - end);
  };
  for (int c = 0; c < view.components; ++c) {
    const ir::Field field = field_of(view, c);
    pad_to(field.offset);
    text.line("{} m{};", spelling_.stored_type(field.type), c);
    end = field.offset + static_cast<int>(size_of(field.type));
  }
  pad_to(layout.bytes);
  text.close();
  std::string definition = text.take();
  definition.insert(definition.size() - 1, ";");
  definitions_[name] =
      definition +
      fmt::format(
          "typedef char {0}_has_the_layout_of_the_host[sizeof(struct {0}) == {1} ? 1 : -1];\n",
          name, layout.bytes);
  return "struct " + name;
}

}  // namespace hetra::codegen
