// The sections of the whole-array benchmark. Each function measures and prints one row.
#pragma once

#include "tools/bench/report.h"
#include "tools/bench/timing.cuh"

void measure_machine(Rig &rig, Report &report, const std::string &row);
void measure_control(Rig &rig, Report &report, const std::string &row);
void measure_whole(Rig &rig, Report &report, const std::string &problem);
void measure_writer(Rig &rig, Report &report, const std::string &row);
void measure_wall(Rig &rig, Report &report, const std::string &problem);
void measure_bandwidth(Rig &rig, Report &report, const std::string &problem);
void measure_exact(Rig &rig, Report &report, const std::string &row);
void measure_host_cost(Rig &rig, Report &report, const std::string &plan_kind);
void measure_new_sizes(Rig &rig, Report &report, const std::string &row);
void measure_first_call(Rig &rig, Report &report, const std::string &problem);
void measure_kernels(Rig &rig, Report &report, const std::string &row);

std::vector<std::string> exact_rows();

// The new process that the last two start: prints the time of its first call or, if the problem's
// shape is RxC, of those for 100 random shapes.
void time_own_first_calls(const std::string &problem);
