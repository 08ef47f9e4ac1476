#pragma once

#include "sluice/record/exact_sum.ipp"
#include "sluice/record/text_number.ipp"
#include "sluice/record/text_time.ipp"
