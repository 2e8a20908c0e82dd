launch_runs impl_1 -to_step write_bitstream -jobs 4
wait_on_run impl_1
if {[get_property PROGRESS [get_runs impl_1]] ne "100%"} {
    error "the build failed: see the logs in [file join $here project weir.runs]"
}
if {[get_property STATS.WNS [get_runs impl_1]] < 0} {
    error "the design misses its clock of @CLOCK_MHZ@ MHz: do not use the bitstream"
}
if {[get_property STATS.WHS [get_runs impl_1]] < 0} {
    error "the design misses a hold time: do not use the bitstream"
}
puts "The bitstream is in [file join $here project weir.runs impl_1]"
