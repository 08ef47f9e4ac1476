#pragma once

#include "sluice/io/codec.ipp"
