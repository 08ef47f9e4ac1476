#pragma once

#include "sluice/app/args.ipp"
#include "sluice/app/run_main.ipp"
