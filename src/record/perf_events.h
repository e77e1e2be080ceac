#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <string>

#include "support/descriptor.h"

namespace temper::record {

// Fires after each `period` nanoseconds of a thread's CPU time, if it is then in user mode.
perf_event_attr user_clock(uint64_t period);

// `cpu` is -1 for any. Sets errno if it returns none.
support::Descriptor open_event(perf_event_attr event, pid_t tid, int cpu);

// Why open_event() gave `error`, and what to change.
std::string explain_refusal(int error);

// Nanoseconds on the clock that stamps samples.
uint64_t now();
// Nanoseconds of CPU time that this thread has used.
uint64_t own_cpu_time();

}  // namespace temper::record
