// Linked beside the headline program: a definition in the headers that is not inline would now be there twice.
#include <sluice/asio.hpp>
#include <sluice/sluice.hpp>
