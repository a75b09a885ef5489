// What becomes of the keys of an inputs file that nothing has asked for.
#include <hetra/amr/run.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace hetra::amr {
namespace {

enum class Effect : std::uint8_t {
  changes_solution,
  chooses_algorithm,
  adds_tracers,
  sets_problem
};

// Keys of AMReX and of its advection tutorials, with the one value that means what Hetra does, if
// there is one. A name that ends in a dot stands for all under it.
struct ForeignKey {
  std::string_view name;
  Effect effect;
  std::string_view harmless;
};
constexpr ForeignKey foreign_keys[]{
    {"adv.do_tracers", Effect::adds_tracers, "0"},
    {"adv.fixed_dt", Effect::changes_solution, ""},
    {"amr.compute_new_dt_on_regrid", Effect::chooses_algorithm, "0"},
    {"amr.do_tracers", Effect::adds_tracers, "0"},
    {"amr.initial_grid_file", Effect::changes_solution, ""},
    {"amr.iterate_grids", Effect::chooses_algorithm, "1"},
    {"amr.probin_file", Effect::changes_solution, ""},
    {"amr.ref_ratio_vect", Effect::changes_solution, ""},
    {"amr.refine_grid_layout", Effect::chooses_algorithm, ""},
    {"amr.refinement_indicators", Effect::changes_solution, ""},
    {"amr.regrid_file", Effect::changes_solution, ""},
    {"amr.regrid_on_restart", Effect::chooses_algorithm, "0"},
    {"amr.subcycling_iterations", Effect::chooses_algorithm, ""},
    {"amr.subcycling_mode", Effect::chooses_algorithm, "Auto"},
    {"amr.use_bittree", Effect::chooses_algorithm, "0"},
    {"amr.use_efficient_regrid", Effect::chooses_algorithm, ""},
    {"amr.use_fixed_coarse_grids", Effect::changes_solution, "0"},
    {"amr.use_fixed_upto_level", Effect::changes_solution, "0"},
    {"amr.use_new_chop", Effect::chooses_algorithm, "0"},
    {"eb2.", Effect::changes_solution, "all_regular"},
    {"euler.", Effect::sets_problem, ""},
    {"geometry.coord_sys", Effect::changes_solution, "0"},
    {"particles.", Effect::adds_tracers, ""},
    {"prob.", Effect::sets_problem, ""},
    {"strt_time", Effect::changes_solution, "0"},
    {"tagging.", Effect::sets_problem, ""},
};

bool says(const Inputs::Definition& definition, std::string_view harmless) {
  if (harmless == "0" || harmless == "1") return definition.truth(0) == (harmless == "1");
  return !harmless.empty() && definition.text(0) == harmless;
}

// Empty if it means what Hetra does anyway.
std::string_view why_ignored(const Inputs::Definition& definition) {
  const auto* const known = std::ranges::find_if(foreign_keys, [&](const ForeignKey& key) {
    return key.name.ends_with('.') ? definition.name.starts_with(key.name)
                                   : definition.name == key.name;
  });
  if (definition.name.starts_with("--"))
    return "it is no key, and Hetra's flags begin with --hetra-";
  if (known == std::end(foreign_keys)) return "nothing here has such a key";
  if (says(definition, known->harmless)) return {};
  if (known->effect == Effect::changes_solution)
    definition.refuse("would change the solution, and is not supported");
  if (known->effect == Effect::sets_problem)
    definition.refuse("would change the solution, but this problem has no such key");
  return known->effect == Effect::adds_tracers
             ? "there are no tracer particles, which would not change the solution"
             : "it only chooses among AMReX's algorithms";
}

}  // namespace

void check_unused(const Inputs& inputs, const std::function<void(const std::string&)>& warn) {
  // A refusal comes without the warnings before it.
  std::vector<std::string> warnings;
  for (const Inputs::Definition* definition : inputs.unused()) {
    const std::string_view why = why_ignored(*definition);
    if (why.empty()) continue;
    warnings.push_back(
        fmt::format("{}: {:.60} is ignored: {}", definition->where, definition->name, why));
  }
  for (const std::string& warning : warnings)
    warn ? warn(warning) : fmt::print(stderr, "hetra: warning: {}\n", warning);
}

}  // namespace hetra::amr
