#include "sluice/app/all.ipp"
