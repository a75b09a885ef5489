// What the planner plans for imaginary devices. Nothing here runs, and no memory is touched.
#include "plan/planner.hpp"

#include <fmt/format.h>

#include "plan/whereabouts.hpp"
#include "support/catch.hpp"

namespace hetra::test {
namespace {

using namespace detail;

constexpr DeviceId host{0};
constexpr DeviceId gpu1{1};
constexpr DeviceId gpu2{2};  // it reaches gpu1
constexpr DeviceId gpu3{3};

class ImaginarySpace final : public MemorySpace {
 public:
  ImaginarySpace(DeviceId id, std::size_t bytes, int& allocations)
      : id_(id), bytes_(bytes), allocations_(allocations) {}

  std::string name() const override { return "imaginary"; }
  std::size_t budget() override { return bytes_; }
  std::size_t largest_allocation() const override { return bytes_; }
  bool reaches(DeviceId peer) const override {
    return peer == id_ || (peer != gpu3 && id_ != gpu3);
  }
  std::unique_ptr<Memory> allocate(std::size_t /*bytes*/) override {
    struct Nothing final : Memory {
      Device& device() const override { throw Error("an imaginary device was touched"); }
      void* handle() const override { return nullptr; }
    };
    ++allocations_;
    return std::make_unique<Nothing>();
  }

 private:
  DeviceId id_;
  std::size_t bytes_;
  int& allocations_;
};

Box3 cells(Index begin, Index end) { return pad(Box<1>{begin, end}); }

// Buffers have 100 elements of a byte.
class Plans {
 public:
  explicit Plans(std::size_t budget = 1000) : planner_(spaces(budget)) {}

  BufferState* buffer() {
    return buffers_
        .emplace_back(std::make_shared<BufferState>(
            BufferShape{.element_size = 1, .extent = {1, 1, 100}}, SourceLine{}))
        .get();
  }

  // Each instruction as its number, what it is, and those that it follows; "!" if it needs their
  // success.
  std::string use(DeviceId device, std::vector<Need> needs) {
    Reservation reservation{std::move(needs)};
    const bool has_room = planner_.plan_use(device, reservation).has_value();
    return text_of_planned(has_room);
  }

  std::string overlapping(std::vector<Use> uses) {
    return text_of_planned(!planner_.plan_overlapping(std::move(uses)).empty());
  }

  void retire(std::initializer_list<std::uint64_t> ids, bool has_succeeded = true) {
    for (const std::uint64_t id : ids) planner_.retire(InstructionId{id}, has_succeeded);
  }
  const DeviceStore& store(DeviceId device) const { return *planner_.store(device); }

  int allocations = 0;

 private:
  std::vector<std::unique_ptr<MemorySpace>> spaces(std::size_t budget) {
    std::vector<std::unique_ptr<MemorySpace>> all(1);
    for (const DeviceId id : {gpu1, gpu2, gpu3})
      all.push_back(std::make_unique<ImaginarySpace>(id, budget, allocations));
    return all;
  }

  std::string text_of_planned(bool has_room) {
    std::vector<std::string> lines;
    for (const InstructionId id : planner_.take_planned()) lines.push_back(text_of(planner_[id]));
    if (!has_room) lines.emplace_back("no room");
    return fmt::format("{}", fmt::join(lines, "; "));
  }

  static std::string text_of(const Instruction& instruction) {
    const auto place = [](const Replica* replica) {
      return index_of(replica != nullptr ? replica->store->id() : host);
    };
    std::string text = fmt::format("{} ", static_cast<std::uint64_t>(instruction.id));
    if (const auto* copy = std::get_if<CopyBox>(&instruction.action)) {
      text += fmt::format("copy {}>{} [{},{})", place(copy->from), place(copy->to), copy->box.lo[2],
                          copy->box.hi[2]);
    } else {
      text += fmt::format("use {}", index_of(std::get<Use>(instruction.action).device));
    }
    for (const auto& [on, needs_success] : instruction.after)
      text += fmt::format(" <{}{}", static_cast<std::uint64_t>(on), needs_success ? "!" : "");
    return text;
  }

  std::vector<std::shared_ptr<BufferState>> buffers_;
  Planner planner_;
};

Need reading(BufferState* buffer, Index begin = 0, Index end = 100) {
  return {
      .buffer = buffer, .box = cells(begin, end), .reads = {cells(begin, end)}, .is_input = true};
}

Need writing(BufferState* buffer, Index begin = 0, Index end = 100) {
  return {.buffer = buffer,
          .box = cells(begin, end),
          .wish = cells(0, 100),
          .writes = {cells(begin, end)}};
}

Need summing(BufferState* buffer, const void* operation = &plus) {
  return {.buffer = buffer,
          .box = cells(0, 100),
          .reads = {cells(0, 100)},
          .writes = {cells(0, 100)},
          .reduction = operation};
}

TEST_CASE("a growing range fetches ahead, behind its own copies and within its access") {
  Plans plans;
  BufferState* x = plans.buffer();
  const auto first = [&](Index end) {
    Need need = reading(x, 0, end);
    need.reserved = cells(0, 55);
    return need;
  };
  CHECK(plans.use(gpu1, {first(35)}) == "1 copy 0>1 [0,35); 2 use 1 <1!");
  plans.retire({1, 2});
  CHECK(plans.use(gpu1, {first(40)}) ==
        "3 copy 1>1 [0,35); 4 copy 0>1 [35,40); 5 use 1 <3! <4!; 6 copy 0>1 [40,55)");
  plans.retire({3, 4, 5, 6});
  CHECK(plans.use(gpu1, {first(50)}) == "7 use 1");
}

TEST_CASE("chunks that overlap read the old values, and then both hold the new ones") {
  Plans plans;
  BufferState* x = plans.buffer();
  const auto updating = [&](Index begin, Index end) {
    Need need = writing(x, begin, end);
    need.reads = need.writes;
    return std::vector{need};
  };
  plans.use(gpu1, {writing(x, 0, 50)});
  plans.use(gpu2, {writing(x, 50, 100)});
  plans.retire({1, 2});
  CHECK(plans.overlapping({{gpu1, updating(0, 54)}, {gpu2, updating(46, 100)}}) ==
        "3 copy 2>1 [50,54); 4 copy 1>2 [46,50); 5 use 1 <3! <4; 6 use 2 <3 <4!");
  CHECK(plans.overlapping({{gpu1, updating(0, 53)}, {gpu2, updating(47, 100)}}).find("copy") ==
        std::string::npos);
}

TEST_CASE("a chain on one device is planned to its end before anything has run") {
  Plans plans;
  BufferState* a = plans.buffer();
  BufferState* b = plans.buffer();
  CHECK(plans.use(gpu1, {reading(a), writing(b)}) == "1 copy 0>1 [0,100); 2 use 1 <1!");
  CHECK(plans.use(gpu1, {reading(b), writing(a)}) == "3 use 1 <1 <2!");
  CHECK(plans.use(gpu1, {reading(a), writing(b)}) == "4 use 1 <2 <3!");
  CHECK(plans.use(host, {reading(b, 0, 10)}) == "5 copy 1>0 [0,10) <4; 6 use 0 <5!");
}

TEST_CASE("launches that share only inputs do not wait for each other") {
  Plans plans;
  BufferState* a = plans.buffer();
  plans.use(gpu1, {reading(a), writing(plans.buffer())});
  CHECK(plans.use(gpu1, {reading(a), writing(plans.buffer())}) == "3 use 1 <1!");
  plans.retire({1});
  CHECK(plans.use(gpu1, {writing(a)}) == "4 use 1 <2 <3");
}

TEST_CASE("a halo goes straight to a device that reaches its holder, and else through the host") {
  Plans plans;
  BufferState* a = plans.buffer();
  plans.use(gpu1, {writing(a, 0, 30)});
  plans.use(gpu2, {writing(a, 30, 60)});
  plans.use(gpu3, {writing(a, 60, 100)});
  CHECK(plans.use(gpu1, {reading(a, 0, 31)}) == "4 copy 2>1 [30,31) <2; 5 use 1 <1! <4!");
  CHECK(plans.use(gpu3, {reading(a, 59, 100)}) ==
        "6 copy 2>0 [59,60) <2; 7 copy 0>3 [59,60) <6!; 8 use 3 <3! <7!");
}

TEST_CASE("a failed copy is planned again for the next reader") {
  Plans plans;
  BufferState* a = plans.buffer();
  plans.use(gpu1, {reading(a)});
  plans.retire({1, 2}, false);
  CHECK(plans.use(gpu1, {reading(a)}) == "3 copy 0>1 [0,100); 4 use 1 <3!");
}

TEST_CASE("room is made by saving what only the device has, once that is no longer in use") {
  Plans plans(150);
  BufferState* a = plans.buffer();
  BufferState* b = plans.buffer();
  plans.use(gpu1, {writing(a)});
  CHECK(plans.use(gpu1, {writing(b)}) == "no room");
  plans.retire({1});
  CHECK(plans.use(gpu1, {writing(b)}) == "2 copy 1>0 [0,100); no room");
  plans.retire({2});
  CHECK(plans.use(gpu1, {writing(b)}) == "3 use 1");
  CHECK(plans.allocations == 1);
}

TEST_CASE("sums on the host run side by side, and a reader follows them all") {
  Plans plans;
  BufferState* total = plans.buffer();
  CHECK(plans.use(host, {summing(total)}) == "1 use 0");
  CHECK(plans.use(host, {summing(total)}) == "2 use 0");
  CHECK(plans.use(gpu1, {reading(total)}) == "3 copy 0>1 [0,100) <1 <2; 4 use 1 <3!");
}

TEST_CASE("on the host, reductions with different operations do not commute") {
  Plans plans;
  BufferState* total = plans.buffer();
  CHECK(plans.use(host, {summing(total)}) == "1 use 0");
  CHECK(plans.use(host, {summing(total, &maximum)}) == "2 use 0 <1");
}

TEST_CASE("a device combines a reduction only into what it holds, and not twice in a row") {
  Plans plans;
  BufferState* total = plans.buffer();
  const auto can_fold = [&] { return can_fold_on(plans.store(gpu1), *total, total->box()); };
  CHECK_FALSE(can_fold());
  plans.use(gpu1, {writing(total)});
  CHECK(can_fold());
  CHECK(plans.use(gpu1, {summing(total)}) == "2 use 1 <1");
  CHECK_FALSE(can_fold());
}

}  // namespace
}  // namespace hetra::test
