#include "coordinator/tuner.hpp"

#include <fmt/core.h>
#include <codegen/codegen.hpp>

#include <algorithm>
#include <bit>
#include <utility>

#include "models/identity.hpp"

namespace hetra::detail {
namespace {

// Fewer iterations take no longer than their launch.
constexpr Index least_tuned_range = 512;
// About what compiling and timing the nested forms takes.
constexpr double measuring_seconds = 5;

int size_class(double size) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(size))) / 2;
}

}  // namespace

Tuner::Tuner(const Config& config, Winners winners, const DeviceTable& devices, Strand& strand,
             Programs& programs)
    : config_(config),
      winners_(std::move(winners)),
      devices_(devices),
      strand_(strand),
      programs_(programs) {}

Tuner::Case Tuner::case_of(const Workload& workload) {
  return {workload.call().portable, workload.specialisation(),
          size_class(static_cast<double>(workload.call().range.size())),
          size_class(workload.bytes_where([](const AccessRecord&) { return true; }))};
}

Tuner::Choice Tuner::first_choice(const Device& device, const Workload& workload,
                                  const Case& kind) const {
  const auto& [kernel, specialisation, iterations, bytes] = kind;
  const Recipe& forced = specialisation.recipe;
  Choice choice{specialisation};
  // Only a GPU's code depends on it, and nothing else should be compiled twice for it.
  if (device.info().runs_on_host || !device.target()) choice.specialisation.is_broad = false;
  if (!device.target()) return choice;
  choice.key = fmt::format("{} on {}; 4^{} iterations, 4^{} bytes, {} reduced{}; {}",
                           kernel_digest(workload.submission()), hardware_name(device.info()),
                           iterations, bytes, specialisation.most_reduced_elements(),
                           specialisation.aliased ? ", aliased" : "", forced.text());
  if (config_.tune) {
    choice.search = Choice::Search::all_passes;
  } else if (const auto winner = winners_.load(choice.key)) {
    choice.specialisation.recipe = forced.over(*winner);
  } else if (!forced.has(Pass::nested) && codegen::has_uneven_loop(*kernel)) {
    choice.search = Choice::Search::nested_forms;
    // Unasked, it at most doubles the time of a program that ends right afterwards.
    if (config_.nested.empty()) choice.due_seconds = measuring_seconds;
  }
  return choice;
}

Tuner::Choice* Tuner::choice_for(DeviceId device, const Workload& workload) {
  if (!runs_generated(workload.call(), devices_[device].info())) return nullptr;
  const std::pair key{device, case_of(workload)};
  auto found = choices_.find(key);
  if (found == choices_.end()) {
    found = choices_.emplace(key, first_choice(devices_[device], workload, key.second)).first;
  }
  return &found->second;
}

// The small chunks with which a splitter explores would not stand for the launch.
bool Tuner::is_due(const Choice& choice, const Workload& workload, const Box3& chunk) {
  const Index range = workload.call().range.size();
  return choice.search != Choice::Search::none && choice.due_seconds <= 0 &&
         range >= least_tuned_range && chunk.size() >= range / 16;
}

void Tuner::tune(Choice& choice, StagedChunk chunk, Strand::Function then) {
  const SearchOrder order{choice.specialisation.recipe, chunk.device->info().kind,
                          choice.search == Choice::Search::nested_forms,
                          static_cast<double>(config_.tune_seconds)};
  choice.search = Choice::Search::none;
  programs_.between_compilations(
      [this, &choice, order, chunk = std::move(chunk), then = std::move(then)]() mutable {
        Tuning report;
        try {
          ScratchBench bench(chunk, strand_);
          report = detail::search(bench, order);
        } catch (const std::exception& error) {
          // If the device is lost, the launch itself will say so.
          report.trials.push_back({.change = "all", .verdict = error.what()});
        }
        report.kernel = chunk.workload->call().name;
        report.device = chunk.device->info().id();
        const Recipe winner = Recipe::parse(report.passes);
        if (report.seconds > 0) winners_.store(choice.key, winner);
        {
          const std::scoped_lock lock(mutex_);
          reports_.push_back(std::move(report));
        }
        strand_.post([&choice, recipe = order.forced.over(winner), next = std::move(then)] {
          choice.specialisation.recipe = recipe;
          next();
        });
      });
}

std::vector<Tuning> Tuner::reports() const {
  const std::scoped_lock lock(mutex_);
  return reports_;
}

void Tuner::list(const Workload& workload) {
  if (workload.call().portable == nullptr || workload.submission().devices == "cpu") return;
  const Case kind = case_of(workload);
  const std::scoped_lock lock(mutex_);
  if (std::ranges::count(listed_, kind) == 0) listed_.push_back(kind);
}

// As the first device of that kind ran it, or else as a GPU would without tuning.
std::string Tuner::listing() const {
  const DeviceKind language = config_.emit == "cuda" ? DeviceKind::cuda : DeviceKind::opencl;
  std::string text;
  for (const Case& kind : listed_) {
    CodeTarget target{language};
    Specialisation specialisation = std::get<Specialisation>(kind);
    for (const DeviceId device : devices_.all()) {
      const auto choice = choices_.find({device, kind});
      if (devices_[device].info().kind != language || choice == choices_.end()) continue;
      target = devices_[device].target().value_or(target);
      specialisation = choice->second.specialisation;
      break;
    }
    const std::string source = codegen::emit(*std::get<0>(kind), target, specialisation).text;
    if (text.find(source) == text.npos) text += (text.empty() ? "" : "\n") + source;
  }
  return text;
}

}  // namespace hetra::detail
