// One trace for all ranks. Each numbers its devices, lanes and tasks apart from the others', and
// rank 0 adds their events to its file at the end.
#pragma once

#include "ranks/peers.hpp"
#include "trace/tracer.hpp"

namespace hetra::detail {

// Collective, while starting up.
void add_job_to(TraceSetting& setting, Transport& transport);

// Collective. Nothing records any more.
void merge_traces(Tracer& tracer, Peers& peers);

}  // namespace hetra::detail
