#pragma once

#include "sluice/format/binary_schema.ipp"
#include "sluice/format/binary_sink.ipp"
#include "sluice/format/binary_source.ipp"
#include "sluice/format/text/cell_reader.ipp"
#include "sluice/format/text/cell_writer.ipp"
#include "sluice/format/text/json_document.ipp"
#include "sluice/format/text/sink.ipp"
#include "sluice/format/text/source.ipp"
