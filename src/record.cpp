#include "sluice/record/all.ipp"
