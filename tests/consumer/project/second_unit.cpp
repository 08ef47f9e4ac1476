// Linked beside the headline program, so that a definition that is not inline would be there twice.
#include <sluice/asio.hpp>
#include <sluice/sluice.hpp>
