"""The tests of rocRAND, rocPRIM, hipCUB and rocThrust, from Debian 13's source packages."""
