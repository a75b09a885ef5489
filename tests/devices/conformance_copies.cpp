// What every device owes the runtime: its description, memory and copies.
#include <algorithm>
#include <set>

#include "devices/harness.hpp"
#include "support/catch.hpp"

using namespace hetra;
using namespace hetra::detail;
using namespace hetra::test;

namespace {

constexpr std::size_t word = sizeof(std::uint32_t);

// A box of words, and the arrays that it leaves and enters.
struct Shape {
  const char* name;
  Extent3 box;
  Extent3 from_array;
  Extent3 from_corner;
  Extent3 to_array;
  Extent3 to_corner;
};

// The large ones exceed a back end's staging ring, and are no multiple of its blocks.
const Shape shapes[]{
    {"one word", {1, 1, 1}, {1, 1, 9}, {0, 0, 8}, {1, 1, 5}, {0, 0, 2}},
    {"part of a row", {1, 1, 77}, {1, 1, 100}, {0, 0, 3}, {1, 1, 90}, {0, 0, 13}},
    {"whole rows", {1, 5, 8}, {1, 9, 8}, {0, 4, 0}, {1, 7, 8}, {0, 1, 0}},
    {"a column", {1, 40, 1}, {1, 41, 7}, {0, 1, 6}, {1, 40, 3}, {0, 0, 1}},
    {"a last tile", {1, 6, 5}, {1, 11, 13}, {0, 5, 8}, {1, 9, 7}, {0, 3, 2}},
    {"a tile to dense", {1, 6, 5}, {1, 11, 13}, {0, 2, 3}, {1, 6, 5}, {0, 0, 0}},
    {"a face", {7, 1, 9}, {8, 5, 11}, {1, 4, 2}, {7, 3, 9}, {0, 1, 0}},
    {"slabs of whole rows", {3, 2, 6}, {4, 5, 6}, {1, 3, 0}, {3, 4, 6}, {0, 1, 0}},
    {"whole columns of planes", {3, 4, 2}, {5, 4, 7}, {2, 0, 5}, {3, 4, 3}, {0, 0, 1}},
    {"a last brick", {3, 4, 5}, {6, 7, 9}, {3, 3, 4}, {5, 9, 6}, {2, 5, 1}},
    {"a long row", {1, 1, 1'500'001}, {1, 1, 1'500'004}, {0, 0, 3}, {1, 1, 1'500'002}, {0, 0, 1}},
    {"long rows", {1, 3, 400'001}, {1, 3, 400'003}, {0, 0, 2}, {1, 4, 400'002}, {0, 1, 1}},
    {"a tall tile", {1, 70'001, 17}, {1, 70'002, 19}, {0, 1, 2}, {1, 70'001, 18}, {0, 0, 1}},
    {"large planes", {3, 601, 701}, {3, 602, 703}, {0, 1, 2}, {3, 603, 702}, {0, 2, 1}},
    {"many planes", {301, 60, 71}, {302, 61, 72}, {1, 1, 1}, {301, 62, 73}, {0, 2, 2}},
};

Place place_in(const Extent3& array, const Extent3& corner) {
  const Extent3 strides = dense_strides(array);
  return {.offset = offset_of(corner, strides) * word,
          .row_pitch = strides[1] * word,
          .plane_pitch = strides[0] * word};
}

// Copies each shape between the two, where null is the host. Nothing around the box may change.
void check_shapes(Device* source, Device* target) {
  for (const Shape& shape : shapes) {
    INFO(shape.name);
    Words from = pattern(shape.from_array.size(), 1);
    Words to = pattern(shape.to_array.size(), 2);
    Words expected = to;
    for (Index plane = 0; plane < shape.box[0]; ++plane) {
      for (Index row = 0; row < shape.box[1]; ++row) {
        const auto at = [&](const Extent3& array, const Extent3& corner) {
          return offset_of({corner[0] + plane, corner[1] + row, corner[2]}, dense_strides(array));
        };
        std::copy_n(&from[at(shape.from_array, shape.from_corner)], shape.box[2],
                    &expected[at(shape.to_array, shape.to_corner)]);
      }
    }

    Copy copy{place_in(shape.from_array, shape.from_corner),
              place_in(shape.to_array, shape.to_corner), shape.box[2] * word,
              static_cast<std::size_t>(shape.box[1]), static_cast<std::size_t>(shape.box[0])};
    const auto locate = [](Place& place, Device* device, Words& words) {
      auto memory = device != nullptr ? upload(*device, words) : nullptr;
      place.memory = memory.get();
      if (!memory) place.host = reinterpret_cast<std::byte*>(words.data());
      return memory;
    };
    const auto from_memory = locate(copy.from, source, from);
    const auto to_memory = locate(copy.to, target, to);
    start(target != nullptr ? *target : *source, copy).wait();
    if (to_memory) to = download(*to_memory, to.size());
    CHECK(first_difference(to, expected) == -1);
  }
}

}  // namespace

TEST_CASE("a device describes itself") {
  std::set<std::string> ids;
  for (const auto& device : devices_under_test()) {
    const DeviceInfo& info = device->info();
    INFO(info.id());
    CHECK(ids.insert(info.id()).second);
    REQUIRE_FALSE(info.name.empty());
    CHECK(info.name.back() > ' ');
    CHECK(info.compute_units > 0);
    CHECK(info.largest_allocation > 0);
    CHECK(info.memory >= info.largest_allocation);
    CHECK(info.nominal_gflops > 0);
    CHECK(info.items_to_fill > 0);
    CHECK(device->reaches(*device));
  }
}

TEST_CASE("allocations are distinct, and know their device") {
  for (const auto& device : devices_under_test()) {
    INFO(device->info().id());
    std::vector<std::unique_ptr<Memory>> held;
    std::set<void*> handles{nullptr};
    for (const std::size_t bytes : {0, 1, 1, 4097, 1 << 20}) {
      held.push_back(allocate(*device, bytes));
      CHECK(&held.back()->device() == device.get());
      CHECK(handles.insert(held.back()->handle()).second);
    }
  }
}

TEST_CASE("running out of memory gives null, and freeing recovers from it") {
  for (const auto& device : devices_under_test()) {
    const DeviceInfo& info = device->info();
    INFO(info.id());
    CHECK(device->allocate(std::size_t{1} << 60) == nullptr);
    if (info.kind == DeviceKind::cpu) continue;  // the operating system overcommits

    const std::size_t piece = info.largest_allocation / 8;
    std::vector<std::unique_ptr<Memory>> held;
    while (auto memory = device->allocate(piece)) {
      held.push_back(std::move(memory));
      REQUIRE(held.size() * piece <= 2 * info.memory);
    }
    REQUIRE(held.size() >= 3);
    const std::size_t freed = held.size() * piece;
    held.clear();
    CHECK(device->allocate(std::min(freed / 2 + 1, info.largest_allocation)) != nullptr);
    CHECK(download(*upload(*device, pattern(9, 1)), 9) == pattern(9, 1));
  }
}

TEST_CASE("boxes are uploaded") {
  for (const auto& device : devices_under_test()) {
    INFO(device->info().id());
    check_shapes(nullptr, device.get());
  }
}

TEST_CASE("boxes are downloaded") {
  for (const auto& device : devices_under_test()) {
    INFO(device->info().id());
    check_shapes(device.get(), nullptr);
  }
}

TEST_CASE("boxes are copied within a device, and from each peer that it reaches") {
  const auto devices = devices_under_test();
  for (const auto& target : devices) {
    for (const auto& source : devices) {
      INFO(source->info().id() << " to " << target->info().id());
      if (target->reaches(*source)) check_shapes(source.get(), target.get());
    }
  }
}

TEST_CASE("many copies are in flight on parts of one allocation") {
  constexpr std::size_t parts = 200;
  constexpr std::size_t words = 1001;
  for (const auto& device : devices_under_test()) {
    INFO(device->info().id());
    // Even parts are overwritten while odd parts are read.
    const Words before = pattern(parts * words, 1);
    const auto memory = upload(*device, before);
    Words host = pattern(parts * words, 2);
    Words expected = host;
    std::vector<Pending> pending;
    for (std::size_t part = 0; part < parts; ++part) {
      Copy copy = part % 2 == 0 ? upload_of(host, *memory) : download_of(*memory, host);
      copy.from.offset = copy.to.offset = part * words * word;
      copy.row_bytes = words * word;
      pending.push_back(start(*device, copy));
      if (part % 2 == 1) std::copy_n(&before[part * words], words, &expected[part * words]);
    }
    for (const Pending& copy : pending) CHECK(copy.error().empty());
    CHECK(first_difference(host, expected) == -1);
    CHECK(first_difference(download(*memory, host.size()), expected) == -1);
  }
}

TEST_CASE("two discoveries give devices that do not depend on each other") {
  auto first = devices_under_test();
  const auto second = devices_under_test();
  REQUIRE(first.size() == second.size());
  for (std::size_t i = 0; i < first.size(); ++i) {
    INFO(second[i]->info().id());
    const auto kept = upload(*second[i], pattern(99, 1));
    CHECK(download(*upload(*first[i], pattern(99, 2)), 99) == pattern(99, 2));
    first[i].reset();
    CHECK(download(*kept, 99) == pattern(99, 1));
  }
}
