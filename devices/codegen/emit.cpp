// The function around a kernel's body: its parameters, its private copies, and the loops that give
// each work item its iterations.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "body.hpp"
#include "codegen/codegen.hpp"
#include "ir.hpp"
#include "spelling.hpp"
#include "text.hpp"

namespace hetra::codegen {
namespace {

using Input = Binding::Input;
using ir::ParameterKind;

constexpr std::size_t preferred_group = 256;
constexpr std::size_t longest_name = 48;  // PoCL makes file names of it

// The prefix keeps it from being a keyword or a built-in function.
std::string entry_for(std::string_view name) {
  std::string entry = "hetra_";
  for (const char c : name.substr(0, longest_name)) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    if (plain || entry.back() != '_') entry += plain ? c : '_';
  }
  return entry;
}

class Emitter {
 public:
  Emitter(const ir::Kernel& kernel, const Target& target, detail::Specialisation specialisation)
      : kernel_(kernel),
        specialisation_(specialisation),
        spelling_(target.dialect),
        index_(spelling_.type(ir::Type::i64)) {
    source_.entry = entry_for(kernel.name);
    for (std::size_t position = 0; position < kernel.parameters.size(); ++position) {
      if (kernel.parameters[position].kind == ParameterKind::reduced) reduced_.push_back(position);
    }
    source_.reduces = !reduced_.empty();
    // On the host a group is one item with a plain loop, which leaves the vectorising to LLVM.
    if (!target.runs_on_host) {
      source_.mapping = source_.reduces ? Mapping::strided : Mapping::tiles;
      source_.group[0] =
          std::bit_floor(std::clamp<std::size_t>(target.largest_group, 1, preferred_group));
    }
  }

  Source emit() && {
    if (uses_double(kernel_) && !spelling_.enable_double().empty()) {
      text_.line("{}\n", spelling_.enable_double());
    }
    open_function();
    if (source_.mapping != Mapping::tiles) constant("item", spelling_.global_id());
    if (source_.mapping == Mapping::strided) text_.line("if (item >= copies) return;");
    for (const std::size_t position : reduced_) start_private_copy(position);

    if (source_.mapping == Mapping::blocks) open_block_loops();
    if (source_.mapping == Mapping::tiles) open_tile_loops();
    if (source_.mapping == Mapping::strided) open_strided_loop();
    write_body(text_, kernel_, spelling_, specialisation_.scalar_reductions);
    text_.close_to(1);

    if (specialisation_.scalar_reductions) {
      for (const std::size_t position : reduced_) fill(position, "0", "_total");
    }
    text_.close();
    source_.text = text_.take();
    return std::move(source_);
  }

 private:
  // Adds a parameter to the signature's last line.
  void bind(Binding binding, std::string_view type, const std::string& name) {
    source_.bindings.push_back(binding);
    if (!signature_.empty()) signature_ += ',';
    signature_ +=
        fmt::format("{}{} {}", std::exchange(new_line_, false) ? "\n    " : " ", type, name);
  }

  void open_function() {
    for (int d = 0; d < kernel_.rank; ++d) {
      const int padded = 3 - kernel_.rank + d;
      new_line_ = true;
      bind({Input::begin, padded}, index_, fmt::format("begin{}", d));
      bind({Input::count, padded}, index_, fmt::format("count{}", d));
      if (source_.mapping == Mapping::tiles && kernel_.rank > 1) {
        bind({Input::tile_bits, padded}, index_, fmt::format("tile_bits{}", d));
      }
    }
    if (source_.mapping == Mapping::blocks) bind({Input::block}, index_, "block");
    if (source_.mapping == Mapping::strided) bind({Input::copies}, index_, "copies");
    for (std::size_t position = 0; position < kernel_.parameters.size(); ++position) {
      new_line_ = true;
      bind_argument(position);
    }
    text_.open("{} {}({})", spelling_.declaration(source_.group[0]), source_.entry, signature_);
  }

  void bind_argument(std::size_t position) {
    const ir::Parameter& parameter = kernel_.parameters[position];
    const std::string name = argument_name(position);
    const bool reduced = parameter.kind == ParameterKind::reduced;
    if (parameter.kind == ParameterKind::scalar || reduced) {
      for (int c = 0; c < parameter.components; ++c) {
        bind({Input::value, c, position, size_of(parameter.type)},
             spelling_.stored_type(parameter.type),
             component_name(reduced ? name + "_identity" : name, parameter, c));
      }
      if (!reduced) return;
    }

    bind({Input::memory, 0, position},
         spelling_.pointer(parameter.type, parameter.kind != ParameterKind::input,
                           reduced || !specialisation_.aliased),
         name);
    bind({Input::offset, 0, position}, index_, name + "_offset");
    for (int d = 0; d < parameter.rank; ++d) {
      const int padded = 3 - parameter.rank + d;
      if (d + 1 < parameter.rank && !reduced) {
        bind({Input::stride, padded, position}, index_, fmt::format("{}_stride{}", name, d));
      }
      if (reduced || reads_extent(position, d)) {
        bind({Input::extent, padded, position}, index_, fmt::format("{}_extent{}", name, d));
      }
    }
  }

  bool reads_extent(std::size_t position, int dimension) const {
    return std::ranges::any_of(kernel_.nodes, [&](const ir::Node& node) {
      return node.op == ir::Op::extent && std::cmp_equal(node.parameter, position) &&
             node.part == dimension;
    });
  }

  void constant(const std::string& name, const std::string& value) {
    text_.line("const {} {} = {};", index_, name, value);
  }

  // "stem1 * stem2", for the dimensions from `first` up to `last`.
  static std::string product(const std::string& stem, int first, int last) {
    std::string result = stem + std::to_string(first);
    for (int d = first + 1; d < last; ++d) result += fmt::format(" * {}{}", stem, d);
    return result;
  }

  // Stores the variable with this suffix in an element of the item's private copy.
  void fill(std::size_t position, std::string_view element, const std::string& suffix) {
    const ir::Parameter& view = kernel_.parameters[position];
    const std::string name = argument_name(position);
    const std::string at = fmt::format("{}_offset + {}", name, element);
    for (int c = 0; c < view.components; ++c) {
      text_.line("{}[{}] = {};", name,
                 view.components == 1 ? at : fmt::format("2 * ({}) + {}", at, c),
                 component_name(name + suffix, view, c));
    }
  }

  void start_private_copy(std::size_t position) {
    const ir::Parameter& view = kernel_.parameters[position];
    const std::string name = argument_name(position);
    const std::string size = product(name + "_extent", 0, view.rank);
    text_.line("{}_offset += item * {};", name, size);
    if (specialisation_.scalar_reductions) {
      for (int c = 0; c < view.components; ++c) {
        text_.line("{} {} = {};", spelling_.type(view.type),
                   component_name(name + "_total", view, c),
                   component_name(name + "_identity", view, c));
      }
      return;
    }
    for (int d = 0; d + 1 < view.rank; ++d) {
      constant(fmt::format("{}_stride{}", name, d), product(name + "_extent", d + 1, view.rank));
    }
    text_.open("for ({} e = 0; e < {}; ++e)", index_, size);
    fill(position, "e", "_identity");
    text_.close();
  }

  // Defines the first `rank` indices from their position in row-major order.
  void unflatten(const std::string& position, int rank) {
    for (int d = 0; d < rank; ++d) {
      std::string at = position;
      for (int inner = rank - 1; inner > d; --inner) at += fmt::format(" / count{}", inner);
      if (d > 0) at += fmt::format(" % count{}", d);
      constant(fmt::format("i{}", d), fmt::format("begin{} + {}", d, at));
    }
  }

  void open_block_loops() {
    const int last = kernel_.rank - 1;
    constant("first", "item * block");
    constant("last", fmt::format("min(first + block, {})", product("count", 0, kernel_.rank)));
    if (last == 0) {
      text_.open("for ({} i0 = begin0 + first; i0 < begin0 + last; ++i0)", index_);
      return;
    }
    text_.open("for ({0} row = first / count{1}; row * count{1} < last; ++row)", index_, last);
    unflatten("row", last);
    constant("from", fmt::format("begin{0} + max(first - row * count{0}, ({1})0)", last, index_));
    constant("to", fmt::format("begin{0} + min(last - row * count{0}, count{0})", last));
    text_.open("for ({0} i{1} = from; i{1} < to; ++i{1})", index_, last);
  }

  // The loops run more than once only where the chunk has more tiles than a grid can have groups.
  void open_tile_loops() {
    if (kernel_.rank == 1) {
      text_.open("for ({} at = {}; at < count0; at += {} * {})", index_, spelling_.global_id(),
                 spelling_.group_count(0), source_.group[0]);
      unflatten("at", 1);
      return;
    }
    std::string rest = spelling_.local_id();
    for (int d = kernel_.rank - 1; d >= 0; --d) {
      constant(fmt::format("lane{}", d),
               d == 0 ? rest : fmt::format("({}) & ((1 << tile_bits{}) - 1)", rest, d));
      rest += fmt::format(" >> tile_bits{}", d);
    }
    for (int d = 0; d < kernel_.rank; ++d) {
      const int axis = kernel_.rank - 1 - d;
      text_.line("for ({0} at{1} = ({2} << tile_bits{1}) + lane{1}; at{1} < count{1};", index_, d,
                 spelling_.group_id(axis));
      text_.open("     at{0} += {1} << tile_bits{0})", d, spelling_.group_count(axis));
      constant(fmt::format("i{}", d), fmt::format("begin{0} + at{0}", d));
    }
  }

  void open_strided_loop() {
    text_.open("for ({} at = item; at < {}; at += copies)", index_,
               product("count", 0, kernel_.rank));
    unflatten("at", kernel_.rank);
  }

  const ir::Kernel& kernel_;
  detail::Specialisation specialisation_;
  Spelling spelling_;
  std::string_view index_;  // the name of the index type
  std::vector<std::size_t> reduced_;
  Source source_;
  Text text_;
  std::string signature_;
  bool new_line_ = false;
};

}  // namespace

Source emit(const ir::Kernel& kernel, const Target& target, detail::Specialisation specialisation) {
  return Emitter(kernel, target, specialisation).emit();
}

}  // namespace hetra::codegen
