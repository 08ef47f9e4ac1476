#include "sluice/io/all.ipp"
