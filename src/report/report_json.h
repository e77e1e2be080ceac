#pragma once

// The parts of `report --json` that the page's data repeats.

#include "report/json_writer.h"
#include "report/report.h"
#include "report/sources.h"

namespace temper::report {

// Each writes fields of an object that is already open.
void write_summary(JsonWriter& json, const Report& report);
void write_detail(JsonWriter& json, const Report& report, const FunctionDetail& detail,
                  SourceText& sources);

}  // namespace temper::report
