#pragma once

// All of Sluice but async_run (<sluice/asio.hpp>) and Parquet (<sluice/parquet.hpp>).

#include "sluice/app/run_main.hpp"
#include "sluice/dsl/generator.hpp"
#include "sluice/dsl/sources.hpp"
#include "sluice/format/binary.hpp"
#include "sluice/format/csv.hpp"
#include "sluice/format/jsonl.hpp"
#include "sluice/format/lines.hpp"
#include "sluice/runtime/counter.hpp"

#ifndef SLUICE_COMPILED
#include "sluice/app/all.ipp"
#include "sluice/format/all.ipp"
#include "sluice/io/all.ipp"
#include "sluice/plan/all.ipp"
#include "sluice/record/all.ipp"
#include "sluice/runtime/all.ipp"
#endif
