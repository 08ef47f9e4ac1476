#include "sluice/runtime/all.ipp"
