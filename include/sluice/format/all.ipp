#pragma once

#include "sluice/format/binary.ipp"
#include "sluice/format/text/cell_reader.ipp"
#include "sluice/format/text/cell_writer.ipp"
#include "sluice/format/text/json_document.ipp"
#include "sluice/format/text/sink.ipp"
#include "sluice/format/text/source.ipp"
