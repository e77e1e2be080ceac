#pragma once

#include <map>

#include "profile/recording/simulation.h"

namespace temper::profile {

// Sorts what was counted by Location into a Profile's modules.
class Collector {
 public:
  Collector(const ModuleTable& modules, const perf::EventTable& events)
      : modules_(modules), events_(events) {}

  // Empties `counts`.
  void add(std::deque<EventCounts>& counts);
  void add(const std::vector<Simulation::Site>& sites);
  Profile finish();

 private:
  // One event's share.
  struct Part {
    std::vector<Step> steps;
    std::map<ModuleId, Track> tracks;
    Accounting accounting;
    bool has_mispredict_flags = false;
  };

  void add_samples(const EventCounts& counts, Part& part);
  void add_stack(const std::vector<Location>& frames, const Hits& hits, Part& part);
  void add_step(const Step& step, Part& part);

  const ModuleTable& modules_;
  const perf::EventTable& events_;
  // By perf::Event::index().
  std::map<uint32_t, Part> parts_;
};

}  // namespace temper::profile
