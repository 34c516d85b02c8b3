# Writes swell.1 with the flags of `swell --help`, so that the two cannot differ. Needs -DSWELL=PATH and -DVERSION=X.
execute_process(COMMAND ${SWELL} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
string(FIND "${help}" "\n  -" first_flag)
string(SUBSTRING "${help}" ${first_flag} -1 flags)
string(REGEX REPLACE "\n  (-[^ ]+( [A-Z]+)?) +" "\n.TP\n.B \\1\n\\\\&" flags "${flags}")
string(REPLACE "-" "\\-" flags "${flags}")
string(STRIP "${flags}" FLAGS)
configure_file(${CMAKE_CURRENT_LIST_DIR}/swell.1.in swell.1 @ONLY)
file(TOUCH swell.1)
