#pragma once

#include "sluice/format/binary_schema.ipp"
#include "sluice/format/binary_sink.ipp"
#include "sluice/format/binary_source.ipp"
