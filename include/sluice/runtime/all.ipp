#pragma once

#include "sluice/runtime/limits.ipp"
#include "sluice/runtime/scheduler.ipp"
