# The processor system brings the clock, the reset and their constraints, and the engine uses no pin.
set_property BITSTREAM.GENERAL.COMPRESS TRUE [current_design]
