// The sections of the whole-array benchmark. Each function measures and prints one row.
#pragma once

#include "tools/bench/report.h"
#include "tools/bench/timing.cuh"

void measure_machine(Rig &rig, Report &report, const std::string &row);
void measure_control(Rig &rig, Report &report, const std::string &row);
void measure_whole(Rig &rig, Report &report, const std::string &problem);
void measure_wall(Rig &rig, Report &report, const std::string &problem);
void measure_bandwidth(Rig &rig, Report &report, const std::string &problem);
void measure_exact(Rig &rig, Report &report, const std::string &row);
void measure_host_cost(Rig &rig, Report &report, const std::string &plan_kind);
void measure_new_sizes(Rig &rig, Report &report, const std::string &row);
void measure_first_call(Rig &rig, Report &report, const std::string &problem);

std::vector<std::string> exact_rows();

// The new process that measure_first_call starts: prints its first call's time.
void time_own_first_call(const std::string &problem);
