#include "sluice/format/all.ipp"
