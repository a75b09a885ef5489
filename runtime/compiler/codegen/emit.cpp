// The function around a kernel's body: its parameters, its arrays and its private copies.
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "body.hpp"
#include "codegen/codegen.hpp"
#include "mapping.hpp"
#include "passes/passes.hpp"
#include "reductions.hpp"

namespace hetra::codegen {
namespace {

using Input = Binding::Input;
using ir::ParameterKind;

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
  Emitter(const ir::Kernel& kernel, const Target& target,
          const detail::Specialisation& specialisation)
      : kernel_(kernel),
        specialisation_(specialisation),
        lowered_(lower(kernel, target, specialisation)),
        layout_(lowered_.layout),
        spelling_(target.kind, lowered_.has(detail::Pass::narrow)),
        helpers_(spelling_, layout_.group),
        source_{.entry = entry_for(kernel.name), .recipe = lowered_.recipe, .layout = layout_} {}

  Source emit() && {
    bind_range();
    for (std::size_t position = 0; position < kernel_.parameters.size(); ++position) {
      new_line_ = true;
      bind_argument(position);
    }
    const Dialect dialect = bind_phases();
    Text body(1);
    if (specialisation_.is_for_boxes) bind_for_boxes(body);
    declare_arrays(body);
    write_work(body, dialect);

    Text text;
    text.line("// {}", source_.recipe.text());
    if (!spelling_.enable_fusing().empty()) text.line("{}", spelling_.enable_fusing());
    if (uses_double(kernel_) && !spelling_.enable_double().empty()) {
      text.line("{}\n", spelling_.enable_double());
    }
    text.append(helpers_.definitions());
    text.open("{} {}({})", spelling_.declaration(layout_.group), source_.entry, signature_);
    helpers_.declare_scratch(text);
    text.append(body.take());
    text.close();
    source_.text = text.take();
    source_.launches_children =
        spelling_.is_cuda() && source_.recipe.nested() >= detail::Nested::warp_launch;
    return std::move(source_);
  }

 private:
  // Adds a parameter to the signature's last line.
  void bind(Binding binding, std::string_view type, const std::string& name) {
    source_.bindings.push_back(binding);
    names_.push_back(name);
    types_.emplace_back(type);
    if (!signature_.empty()) signature_ += ',';
    signature_ +=
        fmt::format("{}{} {}", std::exchange(new_line_, false) ? "\n    " : " ", type, name);
  }

  void bind_index(Binding binding, const std::string& name) {
    binding.size = size_of(spelling_.index_type());
    bind(binding, spelling_.index(), name);
  }

  void bind_range() {
    for (int d = 0; d < kernel_.rank; ++d) {
      const int padded = 3 - kernel_.rank + d;
      new_line_ = true;
      bind_index({Input::begin, padded}, fmt::format("begin{}", d));
      if (lowered_.edge) bind_index({Input::end, padded}, fmt::format("end{}", d));
      if (layout_.tile) continue;
      bind_index({Input::count, padded}, fmt::format("count{}", d));
      if (layout_.mapping == Mapping::tiles) {
        bind_index({Input::tile_bits, padded}, fmt::format("tile_bits{}", d));
      }
    }
    if (layout_.mapping == Mapping::blocks) bind_index({Input::block}, "block");
    if (has_strided_copies() || layout_.copies == Copies::shared ||
        layout_.copy_needs.come_in_pairs)
      bind_index({Input::copies}, "copies");
  }

  void bind_argument(std::size_t position) {
    const ir::Parameter& parameter = kernel_.parameters[position];
    const std::string name = argument_name(position);
    const bool reduced = parameter.kind == ParameterKind::reduced;
    if (parameter.kind == ParameterKind::scalar || reduced) {
      for (int c = 0; c < parameter.components; ++c) {
        if (parameter.is_struct() && !reduced && !reads(ir::Op::scalar, position, c)) continue;
        const ir::Field field = field_of(parameter, c);
        bind({Input::value, field.offset, position, size_of(field.type)},
             spelling_.stored_type(field.type),
             component_name(reduced ? name + "_identity" : name, parameter, c));
      }
      if (!reduced) return;
    }

    // With `restrict`, a compiler may assume that no other item writes there, even at a barrier.
    const bool is_written = parameter.kind != ParameterKind::input;
    const bool is_shared =
        parameter.kind == ParameterKind::writable && lowered_.has(detail::Pass::nested);
    bind({Input::memory, 0, position},
         spelling_.pointer(parameter.is_struct()
                               ? helpers_.struct_type(parameter)
                               : std::string(spelling_.stored_type(parameter.type)),
                           is_written, reduced || !(specialisation_.aliased || is_shared)),
         name);
    bind_index({Input::offset, 0, position}, name + "_offset");
    for (int d = 0; d < parameter.rank; ++d) {
      const int padded = 3 - parameter.rank + d;
      if (d + 1 < parameter.rank && !reduced) {
        bind_index({Input::stride, padded, position}, fmt::format("{}_stride{}", name, d));
      }
      if (reduced || reads(ir::Op::extent, position, d)) {
        bind_index({Input::extent, padded, position}, fmt::format("{}_extent{}", name, d));
      }
    }
  }

  // Repeats the parameters for as many boxes as fit, and gives each group those of its own box.
  void bind_for_boxes(Text& text) {
    constexpr std::size_t most_boxes = 32;
    const std::size_t room =
        spelling_.is_cuda() ? 4096 : 1024;  // in bytes, which each language promises
    source_.boxes = std::clamp<std::size_t>(room / 8 / names_.size(), 1, most_boxes);
    std::vector<std::string> plain_types;
    for (std::size_t at = 0; const std::string& type : types_) {
      // Boxes may share a buffer, so only the chosen pointers can be `restrict`.
      const std::size_t star = type.find('*');
      plain_types.push_back(star == std::string::npos ? type : type.substr(0, star + 1));
      text.line("{} own_{};", plain_types.back(), names_[at++]);
    }
    signature_.clear();
    text.open("switch ({})", spelling_.group_id(1));
    for (std::size_t box = 0; box < source_.boxes; ++box) {
      box + 1 < source_.boxes ? text.line("case {}:", box) : text.line("default:");
      for (std::size_t at = 0; at < names_.size(); ++at) {
        signature_ += fmt::format("{}{}{} box{}_{}", signature_.empty() ? "" : ",",
                                  at == 0 ? "\n    " : " ", plain_types[at], box, names_[at]);
        text.line("  own_{1} = box{0}_{1};", box, names_[at]);
      }
      text.line("  break;");
    }
    text.close();
    for (std::size_t at = 0; at < names_.size(); ++at)
      text.line("{0} {1} = own_{1};", types_[at], names_[at]);
  }

  // A child grid runs the same function, in another phase.
  Dialect bind_phases() {
    Dialect dialect{spelling_, helpers_, lowered_.reduced};
    if (!layout_.has_phases()) return dialect;
    new_line_ = true;
    bind({Input::workspace}, spelling_.pointer(spelling_.type(Type::u8), true, false), "workspace");
    dialect.launch_start = source_.entry + "<<<";
    dialect.launch_rest = fmt::format(", {}, 0, cudaStreamFireAndForget>>>({}, {}", layout_.group,
                                      fmt::join(names_, ", "), static_cast<int>(Phase::child));
    bind_index({Input::phase}, "phase");
    bind_index({Input::first_listed}, "first_listed");
    return dialect;
  }

  bool reads(ir::Op op, std::size_t position, int part) const {
    return std::ranges::any_of(kernel_.nodes, [&](const ir::Node& node) {
      return node.op == op && std::cmp_equal(node.parameter, position) && node.part == part;
    });
  }

  bool has_strided_copies() const {
    return layout_.mapping == Mapping::strided && layout_.copies == Copies::for_items;
  }

  void declare_arrays(Text& text) {
    const ir::Kernel& body = lowered_.body;
    for (std::size_t position = kernel_.parameters.size(); position < body.parameters.size();
         ++position) {
      const ir::Parameter& array = body.parameters[position];
      const std::string name = array_name(body, position);
      if (array.kind == ParameterKind::local) {
        // The alignment lets CUDA load vectors from it without a test.
        text.line("{}{} {} {}[{}];", spelling_.is_cuda() ? "alignas(16) " : "", spelling_.local(),
                  spelling_.stored_type(array.type), name, array.elements);
        continue;
      }
      text.line("{0} const {1} = ({0})(workspace + {2});",
                spelling_.pointer(spelling_.stored_type(array.type), true, false), name,
                source_.workspace_bytes);
      source_.workspace_bytes += (array.elements * size_of(array.type) + 127) / 128 * 128;
    }
  }

  void write_work(Text& text, const Dialect& dialect) {
    if (layout_.mapping == Mapping::blocks || has_strided_copies()) {
      text.line("const {} item = {};", spelling_.index(), spelling_.global_id());
    }
    if (has_strided_copies()) text.line("if (item >= copies) return;");
    std::vector<ReductionWriter> reductions;
    for (std::size_t position = 0; position < kernel_.parameters.size(); ++position) {
      if (kernel_.parameters[position].kind != ParameterKind::reduced) continue;
      reductions.emplace_back(text, dialect, layout_, kernel_.parameters[position], position);
    }
    if (layout_.copies == Copies::shared) {
      text.open("if (phase == {})", static_cast<int>(Phase::reset));
      for (ReductionWriter& reduction : reductions) reduction.reset();
      // A body that shares loops tests the phase itself, and may have a worklist to reset.
      if (!layout_.shares_loops) text.line("return;");
      text.close();
    }
    for (ReductionWriter& reduction : reductions) reduction.start();
    const bool counts_trips =
        std::ranges::any_of(reductions, &ReductionWriter::is_compensated_register);
    if (counts_trips) text.line("unsigned trips = 0;");
    write_mapping(text, lowered_, spelling_, [&](const ir::Kernel& body) {
      write_body(text, body, dialect);
      if (!counts_trips) return;
      text.open("if (++trips % 32 == 0)");
      for (ReductionWriter& reduction : reductions) reduction.move_register();
      text.close();
    });
    for (ReductionWriter& reduction : reductions) reduction.finish();
  }

  const ir::Kernel& kernel_;
  const detail::Specialisation& specialisation_;
  Lowered lowered_;
  const Layout& layout_;
  Spelling spelling_;
  Helpers helpers_;
  Source source_;
  std::string signature_;
  std::vector<std::string> names_;
  std::vector<std::string> types_;
  bool new_line_ = false;
};

}  // namespace

Source emit(const ir::Kernel& kernel, const Target& target,
            const detail::Specialisation& specialisation) {
  return Emitter(kernel, target, specialisation).emit();
}

}  // namespace hetra::codegen
