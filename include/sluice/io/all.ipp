#pragma once

#include "sluice/io/codec.ipp"
#include "sluice/io/local_storage.ipp"
