#include "sluice/plan/all.ipp"
