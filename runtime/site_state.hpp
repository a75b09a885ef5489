#pragma once

#include <hetra/placement.hpp>

#include <list>
#include <mutex>

#include "launch/stopwatch.hpp"

namespace hetra::detail {

struct SiteFacts {
  int device = 0;
  DeviceKind kind = DeviceKind::cpu;
  int index = 0;  // among its kind
  std::size_t budget = 0;
  Index items = 0;  // of all its pieces
  int cores = 1;
};

struct SiteState {
  SiteState(Runtime& own_runtime, const SiteFacts& own_facts, Cost each,
            std::shared_ptr<PieceSet> own_pieces)
      : runtime(own_runtime),
        facts(own_facts),
        for_each_item(each),
        id(DeviceInfo{.kind = facts.kind, .index = facts.index}.id()),
        pieces(std::move(own_pieces)) {}

  Runtime& runtime;
  const SiteFacts facts;
  const Cost for_each_item;
  const std::string id;
  const std::shared_ptr<PieceSet> pieces;  // null unless its times are wanted

  std::mutex mutex;
  // An accelerator's temporaries that no sequence is using, with their types.
  std::list<std::pair<const void*, BufferRef>> spare;
};

}  // namespace hetra::detail
