# What a wheel holds besides python/swell. It cannot hold symbolic links, so the library has no version in its name.
set_property(TARGET swell_shared PROPERTY VERSION)
set_property(TARGET swell_shared PROPERTY SOVERSION)
install(TARGETS swell_shared swell_hip DESTINATION swell)
install(FILES python/swell-triton.pth python/_swell_autoload.py DESTINATION .)
